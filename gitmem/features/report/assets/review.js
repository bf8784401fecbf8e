// What is wrong with memory as it stands.

const LEVELS = { escalate: "undo", warn: "outside", mention: "other" };
let findings = [];
const updateReview = cardList(byId("findings"), (id) => {
  findings = findings.filter((finding) => finding.id !== id);
  drawReviewHeading();
});

function drawReviewHeading(isPartial) {
  const calm = isPartial ? "Review" : "Review finds nothing to mend.";
  byId("review-heading").textContent = findings.length ? count(findings.length, "finding") : calm;
}

async function showReview() {
  const part = await loadCurrent("review");
  findings = part.findings;
  return () => {
    drawReviewHeading(part.problems?.length);
    updateReview([
      ...problemEntries(part),
      ...findings.map((finding) => ({ ...finding, title: finding.path, draw: findingCard })),
    ]);
  };
}

function findingCard(finding, rule) {
  const place = ({ path, line, text }) =>
    el("div.place", shownLink(path, true, line), el("span.text", withoutBullet(text)));
  const head = {
    kind: finding.code,
    chip: capital(finding.code.replaceAll("-", " ")),
    title: shownLink(finding.path),
    summary: finding.message,
  };
  const hasFix = finding.files.length > 0;
  return card(
    LEVELS[finding.level],
    head,
    [
      paged(
        finding.places.filter(({ line, path }) => line || path !== finding.path),
        place,
        4,
      ),
      finding.remedy && el("p.remedy", el("b", hasFix ? "The fix: " : "To do: "), finding.remedy),
      changedFiles(finding, finding.path, 8),
    ],
    rulings(
      [
        { name: "fix", label: "Fix", done: "Fixed", wayBack: "rollback", isMain: true },
        { name: "dismiss", label: "Dismiss", done: "Dismissed" },
      ],
      finding.commands,
      rule,
    ),
  );
}
