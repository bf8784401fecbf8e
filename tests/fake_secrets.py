"""A fake secret for each rule, assembled at run time so that no scanner flags this file.

`FAKE[rule]` is a text that trips exactly that rule; `VALUE[rule]` is the part that gets masked.
They differ only where a rule needs a label or a URL around the value.
"""

import random
import string

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def noise(length, alphabet=ALNUM, seed=0):
    return "".join(random.Random(f"{length}/{seed}").choices(alphabet, k=length))


def key_lines(kind="RSA PRIVATE KEY"):
    body = [noise(64, ALNUM + "+/", seed) for seed in range(3)]
    return [f"-----BEGIN {kind}-----", *body, noise(10) + "==", f"-----END {kind}-----"]


VALUE = {
    "aws-access-key-id": "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "aws-secret-key": noise(20) + "/" + noise(19),
    "google-api-key": "AIza" + noise(35),
    "google-oauth": "GOCSPX-" + noise(28),
    "azure-key": noise(86) + "==",
    "digitalocean-token": "dop_v1_" + noise(64, HEX),
    "tailscale-key": "tskey-auth-" + noise(12) + "-" + noise(32),
    "github-token": "ghp_" + noise(36),
    "gitlab-token": "glpat-" + noise(20),
    "npm-token": "npm_" + noise(36),
    "pypi-token": "pypi-AgE" + noise(90),
    "anthropic-key": "sk-ant-api03-" + noise(95),
    "openrouter-key": "sk-or-v1-" + noise(64, HEX),
    "openai-key": "sk-proj-" + noise(74),
    "huggingface-token": "hf_" + noise(34, string.ascii_letters),
    "groq-key": "gsk_" + noise(52),
    "nvidia-key": "nvapi-" + noise(64),
    "xai-key": "xai-" + noise(80),
    "slack-token": "xoxb-" + noise(12, string.digits) + "-" + noise(24),
    "slack-webhook": "T0123ABCD/B0123ABCD/" + noise(24),
    "discord-token": "MT" + noise(24) + "." + noise(6) + "." + noise(38),
    "discord-webhook": noise(68),
    "telegram-token": "7012345678:AA" + noise(33),
    "stripe-key": "sk_live_" + noise(24),
    "sendgrid-key": "SG." + noise(22) + "." + noise(43),
    "notion-token": "ntn_" + noise(46),
    "bedrock-key": "ABSK" + noise(110) + "==",
    "service-token": "pplx-" + noise(48),
    "private-key": "\n".join(key_lines()),
    "jwt": "eyJ" + noise(33) + ".eyJ" + noise(60) + "." + noise(43),
    "authorization-header": noise(32),
    "url-password": noise(14),
    "card-number": " ".join(["4111"] + ["1111"] * 3),
    "iban": " ".join(["DE89", "3704", "0044", "0532", "0130", "00"]),
    "us-ssn": "-".join(["078", "05", "1120"]),
    "password": noise(11) + "7",
    "secret-assignment": noise(30),
}

_AROUND = {
    "aws-secret-key": "aws_secret_access_key = {}",
    "azure-key": "AccountName=lantern;AccountKey={};EndpointSuffix=example.net",
    "slack-webhook": "https://hooks.slack.com/services/{}",
    "discord-webhook": "https://discord.com/api/webhooks/1234567890123456789/{}",
    "authorization-header": "Authorization: Bearer {}",
    "url-password": "postgres://lantern:{}@db.example.com/app",
    "password": "password={}",
    "secret-assignment": "api_key={}",
}

FAKE = {rule: _AROUND.get(rule, "{}").format(value) for rule, value in VALUE.items()}
