"""The table of secret rules: what each looks for, and the cheap hint that wakes it.

This is plain data, because it is imported on every message. A rule's pattern is compiled
only when one of its hints occurs in its view of the text (see `detect._views`).

A pattern must not cross a line end and must run in linear time: every unbounded repeat
either succeeds, and so is consumed, or stops at a character that each new attempt needs.
"""

from __future__ import annotations

from gitmem.text.secrets.labels import ASSIGNMENT, PASSWORD

PRIVATE_KEY = "private-key"  # spans lines, so it has a scanner of its own: private_keys.py


class Rule:
    """One way to spot a secret. Several rows may share a name."""

    __slots__ = ("check", "followers", "hints", "ignore_case", "name", "pattern", "view")

    def __init__(
        self,
        name: str,
        view: str,
        hints: tuple[str, ...],
        pattern: str,
        check: str,
        ignore_case: bool = False,
        followers: tuple[str, ...] = ("",),
    ) -> None:
        self.name = name
        self.view = view
        self.hints = hints
        self.followers = followers  # a hint counts only with one of these right after it
        self.pattern = pattern  # its group `value` is the secret
        self.check = check  # a key of checks.CHECKS, which has the last word
        self.ignore_case = ignore_case  # the pattern reads a lower-case copy of the text


_ALNUM = "[A-Za-z0-9]"
_URLSAFE = "[A-Za-z0-9_-]"
_END = "(?![A-Za-z0-9])"


def _token(name: str, prefixes: str, body: str, check: str = "token") -> Rule:
    """A token with a vendor's prefix, which starts a word or follows an escape such as %20."""
    hints = tuple(prefixes.split())
    width = len(hints[0])  # the same for all, as a look-behind needs
    # The prefix comes first so that the regex engine can skip ahead to it.
    start = "|".join(hints).replace(".", r"\.")
    edge = rf"(?:(?<!{_ALNUM}.{{{width}}})|(?<=(?:.\\[nrt]|%..).{{{width}}})|(?<=\\n.{{{width}}}))"
    return Rule(name, "tokens", hints, f"(?P<value>(?:{start}){edge}{body})", check)


_CLOSE = r"""[\\"'`*_\]]{0,4}[ \t]{0,40}"""  # quotes and emphasis before a colon
_CARD = (
    r"(?P<value>[2-6][0-9]{3}(?:[0-9]{10,15}|(?P<gap>[ -])"
    r"(?:[0-9]{6}(?P=gap)[0-9]{4,5}|[0-9]{4}(?P=gap)[0-9]{4}(?P=gap)[0-9]{4})))"
    r"(?![A-Za-z0-9_@]|[-.:/][A-Za-z0-9])"
)


# Where matches overlap, the earlier row names the secret: specific rules come first.
RULES = (
    # Clouds
    _token("aws-access-key-id", "AKIA ASIA", "[A-Z0-9]{16}" + _END, "aws-id"),
    Rule(
        "aws-secret-key",
        "words",
        ("secretaccesskey", "awssecret"),
        r"(?:secret[ _-]?access[ _-]?key|aws[ _-]?secret(?:[ _-]?key)?)"
        r"""(?: is|[ \t\\"'`*:=|]){1,12}(?P<value>[a-z0-9/+]{40})(?![a-z0-9/+])""",
        "token",
        ignore_case=True,
    ),
    _token("google-api-key", "AIza", _URLSAFE + "{35,}"),
    _token("google-oauth", "GOCSPX-", _URLSAFE + "{24,}"),
    _token("google-oauth", "ya29.", rf"(?:[a-z]\.)?{_URLSAFE}{{30,}}"),
    _token("google-oauth", "1//0", _URLSAFE + "{40,}"),
    Rule(
        "azure-key",
        "words",
        ("accountkey:", "sharedaccesskey:"),
        r"(?:account|sharedaccess)key=(?P<value>[a-z0-9/+]{40,}={0,2})",
        "token",
        ignore_case=True,
    ),
    _token("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", "[a-f0-9]{64,}"),
    _token("tailscale-key", "tskey-", f"[a-z]{{3,8}}-{_ALNUM}{{6,24}}-{_ALNUM}{{20,}}"),
    # Forges and registries
    _token("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", _ALNUM + "{30,}"),
    _token("github-token", "github_pat_", "[A-Za-z0-9_]{40,}"),
    _token("gitlab-token", "glpat- glptt-", rf"{_URLSAFE}{{20,}}(?:\.[0-9a-z]{{2}}\.[0-9a-z]+)?"),
    _token("gitlab-token", "glrt- gldt-", rf"{_URLSAFE}{{20,}}(?:\.[0-9a-z]{{2}}\.[0-9a-z]+)?"),
    _token("npm-token", "npm_", _ALNUM + "{36,}"),
    _token("pypi-token", "pypi-AgE", _URLSAFE + "{50,}"),
    # Model providers
    _token("anthropic-key", "sk-ant-", _URLSAFE + "{20,}"),
    _token("openrouter-key", "sk-or-", _URLSAFE + "{20,}"),
    _token("openai-key", "sk-", _URLSAFE + "{20,}"),
    _token("huggingface-token", "hf_", _ALNUM + "{30,}"),
    _token("groq-key", "gsk_", _ALNUM + "{40,}"),
    _token("nvidia-key", "nvapi-", _URLSAFE + "{40,}"),
    _token("xai-key", "xai-", _ALNUM + "{30,}"),
    # Chat bots
    _token("slack-token", "xoxb- xoxp- xoxa- xoxc- xoxe- xoxr- xoxs- xapp-", "[A-Za-z0-9-]{20,}"),
    Rule(
        "slack-webhook",
        "tokens",
        ("hooks.slack.com/",),
        r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<value>[A-Za-z0-9/]{30,})",
        "token",
    ),
    Rule(
        "discord-token",
        "runs",
        ("aaaa.aaaaaa." + "a" * 27,),
        rf"(?P<value>[MNO](?<!{_URLSAFE}.)[DTjz]{_URLSAFE}{{21,26}}+"
        rf"\.{_URLSAFE}{{6}}\.{_URLSAFE}{{27,}})",
        "token",
    ),
    Rule(
        "discord-webhook",
        "tokens",
        ("/webhooks/",),
        rf"discord(?:app)?\.com/api(?:/v[0-9]+)?/webhooks/[0-9]+/(?P<value>{_URLSAFE}{{40,}})",
        "token",
    ),
    Rule(
        "telegram-token",
        "tokens",
        (":AA", "%3AAA"),
        rf"(?P<value>[0-9](?<![0-9].)[0-9]{{5,11}}+(?::|%3A)AA{_URLSAFE}{{30,}})",
        "token",
    ),
    # Payment and other services
    _token("stripe-key", "sk_live_ rk_live_ sk_test_ rk_test_", _ALNUM + "{20,}"),
    _token("stripe-key", "whsec_", "[A-Za-z0-9+/]{24,}={0,2}"),
    _token("sendgrid-key", "SG.", rf"{_URLSAFE}{{22}}\.{_URLSAFE}{{40,}}"),
    _token("notion-token", "ntn_", _ALNUM + "{40,}"),
    _token("service-token", "A3-", "[A-Z0-9]{6}(?:-?[A-Z0-9]){26}" + _END, "any"),  # 1Password
    # Shapes that belong to no vendor
    _token(PRIVATE_KEY, "AGE-SECRET-KEY-1", "[A-Z0-9]{50,}"),
    # The tail is optional so that a long run without dots is consumed, not tried again.
    _token("jwt", "eyJ", rf"{_URLSAFE}{{10,}}+(?:\.{_URLSAFE}{{2,}}+\.{_URLSAFE}{{10,}})?", "jwt"),
    Rule(
        "authorization-header",
        "words",
        ("bearer", "authorization:token"),
        rf"(?:bearer|authorization{_CLOSE}:[ \t\"']{{0,4}}token)[ \t]{{1,4}}"
        r"(?P<value>[a-z0-9._~+/|-]{11,}[a-z0-9_-]={0,2})",
        "token",
        ignore_case=True,
    ),
    Rule(
        "authorization-header",
        "words",
        ("authorization:basic",),
        rf"authorization{_CLOSE}:[ \t\"']{{0,4}}basic (?P<value>[a-z0-9+/]{{8,}}={{0,2}})",
        "basic",
        ignore_case=True,
    ),
    Rule(
        "url-password",
        "addresses",
        ("://",),
        r"""://[^\s:/"`]*+:(?P<value>[^\s/"`]+)@[\w\[]""",
        "url-password",
    ),
    Rule(
        PASSWORD,
        "words",
        ("curl",),
        r"""curl [^\n]{0,200}?(?<= )(?:-u ?|--user[ =])["']?[^\s:]{1,64}:(?P<value>[^\s"'`]+)""",
        "url-password",
    ),
    Rule(
        PASSWORD,
        "words",
        ("mysql", "mariadb", "sshpass"),
        r"""(?:(?:mysql|mariadb)[^\n|;&]{0,200}? -p|sshpass -p ?)["']?(?P<value>[^\s"'`]+)""",
        "chosen",
    ),
    # Personal numbers
    Rule(
        "card-number",
        "digits",
        (" " + "0" * 14, "0000 0000 0000 0000", "0000-0000-0000-0000", "0 000000 0", "0-000000-0"),
        r"(?<![A-Za-z0-9_/+@.:-])" + _CARD,
        "card",
    ),
    Rule(
        "card-number",
        "words",
        ("card:", "cardno:", "number:", "visa:", "amex:", "cc:", "pan:"),
        rf"(?:card(?:[ _-]?no)?|number|visa|amex|\bcc|\bpan):{_CARD}",
        "card",
        ignore_case=True,
        followers=tuple("23456"),
    ),
    Rule(
        "iban",
        "digits",
        ("AA000", "AA00A", "AA00 0", "AA00 A"),
        r"(?P<value>[A-Z](?<![A-Za-z0-9].)[A-Z][0-9]{2})(?=(?P<rest>[A-Z0-9 ]{11,38}))",
        "iban",
    ),
    Rule(
        "us-ssn",
        "digits",
        ("000-00-0000",),
        r"(?P<value>[0-9](?<![A-Za-z0-9_/+.-].)[0-9]{2}-[0-9]{2}-[0-9]{4})"
        r"(?![A-Za-z0-9_]|[-./][A-Za-z0-9])",
        "ssn",
    ),
    Rule(
        "us-ssn",
        "words",
        ("ssn", "socialsecurity", "securitynumber", "securityno"),
        r"(?:ssn|social security(?: number| no\.?)?)(?: is|[ \t\"'`*:=#]){1,8}"
        r"(?P<value>[0-9]{3} ?[0-9]{2} ?[0-9]{4})(?![a-z0-9])",
        "ssn",
        ignore_case=True,
        followers=(*"012345678:", "is", "."),
    ),
)

# A label names a secret before these do, so that its mask reads the same in every release.
_MORE_PREFIXES = (
    ("google-api-key", "AQ.", _URLSAFE + "{40,}"),
    ("bedrock-key", "ABSK bedrock-api-key-", "[A-Za-z0-9+/]{60,}={0,2}"),
    (
        "gitlab-token",
        "gloas- glcbt- glft- glimt- glagent- glwt- glsoat- glffct- glrtr- GR1348941"
        " _gitlab_session=",
        rf"{_URLSAFE}{{20,}}(?:\.[0-9a-z]{{2}}\.[0-9a-z]+)?",
    ),
    (
        "service-token",
        # Models, search and memory for agents
        "pplx- tvly- fc- r8_ fal_ exa_ bb_live_ fw- fw_ fpk_ csk- jina_ pcsk_ lsv2_ api_org_ sk_"
        " am_ mem0_ m0- hsk- brv_ retaindb_ apify_api_"
        # Clouds, builds and registries
        " dckr_pat_ dckr_oat_ sbp_ sb_secret_ dapi ddp_ ddw_ nfp_ HRKU- AKID LTAI bkua_ CCIPAT_"
        " glsa_"
        # Chat and work
        " syt_ lin_api_ CFPAT- fio-u- pat-na1- pat-eu1- shpat_ figd_ PMAK-",
        _URLSAFE + "{16,}",
    ),
    ("service-token", "ATATT ATCTT ATBB BBDC- glc_ gAAAA fm2_", "[A-Za-z0-9+/=_-]{28,}"),
    ("service-token", "dp.", r"[a-z]{2,5}\.(?:[a-z0-9_-]{2,35}\.)?[A-Za-z0-9]{40,}"),
    ("service-token", "hvs. hvb.", _URLSAFE + "{24,}"),
    ("service-token", "ops_eyJ", "[A-Za-z0-9+/_-]{40,}={0,2}"),  # 1Password
    ("service-token", "sntryu_ sntrys_ sntrya_ sntryi_ sntrym_", "[A-Za-z0-9+/=_]{40,}"),
    ("service-token", "shpss_ shpca_ shppa_ pul- rubygems_", "[A-Fa-f0-9]{32,}"),
    ("service-token", "xkeysib- xsmtpsib-", _URLSAFE + "{40,}"),  # Brevo
    ("service-token", "pscale_pw_ pscale_tkn_ pscale_oauth_", r"[\w=.-]{31,}[\w=-]"),
    ("service-token", "sgp_", "(?:(?:local|[A-Fa-f0-9]{16})_)?[A-Fa-f0-9]{40}"),  # Sourcegraph
    ("service-token", "sha256~", _URLSAFE + "{43,}"),  # OpenShift
    ("service-token", "AKCp", _ALNUM + "{60,}"),  # Artifactory
    ("service-token", "cmVmdGtu", _ALNUM + "{50,}"),  # and its reference tokens
)

# These too, whose marks are too common to wake a rule, or do not come first.
LATE_RULES = (
    Rule(
        "service-token",  # Airtable
        "runs",
        ("a" * 17 + "." + "a" * 64,),
        rf"(?P<value>pat{_ALNUM}{{14}}\.[a-f0-9]{{64}})",
        "token",
    ),
    Rule(
        "service-token",  # Twilio
        "tokens",
        ("SK",),
        rf"(?P<value>SK(?<!{_ALNUM}..)[A-Fa-f0-9]{{32}}){_END}",
        "token",
        followers=tuple("0123456789abcdefABCDEF"),
    ),
    Rule(
        "service-token",  # Terraform
        "tokens",
        (".atlasv1.",),
        rf"(?<!{_ALNUM})(?P<value>{_ALNUM}{{14}}\.atlasv1\.[A-Za-z0-9=_-]{{40,}})",
        "token",
    ),
    Rule(
        "service-token",  # Meta. Any base64 has these letters somewhere, but not at its start.
        "tokens",
        ("EAA",),
        rf"(?P<value>EAA(?<![A-Za-z0-9+/_-]...)(?!A){_ALNUM}{{90,}}+)(?![+/=_-])",
        "generated",
    ),
    Rule(
        "azure-key",  # an Entra application's secret
        "text",
        ("Q~",),
        r"(?<![\w~.-])(?P<value>[\w~.-]{3}[0-9]Q~[\w~.-]{31,34})(?![\w~-])",
        "generated",
    ),
    Rule(
        "service-token",  # a Teams channel's webhook
        "tokens",
        ("/IncomingWebhook/",),
        r"/IncomingWebhook/(?P<value>[A-Fa-f0-9]{32}/[A-Za-z0-9/_-]{36,})",
        "token",
    ),
)


def prefixed_rules(text: str) -> list[Rule]:
    """The rules for those of these prefixes that occur. After a short one, more is asked."""
    return [
        _token(name, prefix, body, "token" if len(prefix) > 5 else "generated")
        for name, prefixes, body in (_MORE_PREFIXES if text else ())
        for prefix in prefixes.split()
        if prefix in text
    ]


RULE_NAMES = (
    *dict.fromkeys([*(rule.name for rule in RULES), *(row[0] for row in _MORE_PREFIXES)]),
    ASSIGNMENT,
)
