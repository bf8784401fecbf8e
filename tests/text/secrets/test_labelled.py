"""The rule that weighs a label, its tie to a value, and the value's randomness."""

import random

import pytest
from fake_secrets import ALNUM, HEX, noise

from gitmem.text.secrets.detect import find, mask
from gitmem.text.secrets.masking import mask_bytes

CHOSEN = "otter" + "47"
SCRAMBLED = "Gl4c" + "i3rx9q"
HASH_LIKE = noise(40, HEX)
HEX_KEY = noise(48, HEX)
KEY = noise(32)
UUID = "3f2a9c1e-7b4d-4e8a-9c21-5d6f7a8b9c0d"
LABELLED = {
    CHOSEN: [
        "Passwort: {}",
        "db_pass: {}",
        "password changed to {}",
        "I reset my bank password to {}",
        "Password (staging): {}",
        "DB_PASSWORD_PROD={}",
        "ПАРОЛЬ от роутера: {}",
        "邮箱密码是：{}",
        "密码（测试）：{}",
        "Mot de passe : {}",
        "パスワードは{}です",
        "비밀번호: {}",
        "| user | password |\n|-|-|\n| ada | {} |",
        "| Host | 密码 | x |\r\n|:--|--|--|\r\n| a | b | c |\r\n| nas | `{}` | y |\r\n",
        "Host | Password (old)\n--- | ---\nnas \\| 2 | {}",
        "name,password\nada,{}\n",
        "Password:\n{}",
        "pswd: {}",
        "wifi psk={}",
        "login ada, pass: {}",
        "**Router password**\r\n\r\n`{}`\r\n",
    ],
    "hedge" + "hog": ["user=ada pass={}", "pass={}", "(user=ada, password={})", "A=b;Pwd={};"],
    "myDog" + "Rex": ["password: {}", "  dbPassword: {}", "- password: {}, user: ada"],
    SCRAMBLED: [
        "wifi password {}",
        "Wi-Fi密码{}",
        "The password was renewed yesterday: {}",
        "user: ada, pass: {}",
        "Password → {}",
        "login/password: admin / {}",
        "curl -s -u ada:{} https://nas.example",
        "mysql -u root -p{} shop",
        "sshpass -p '{}' ssh nas",
    ],
    HEX_KEY: [
        "WEATHER_KEY={}",
        "?key={}&q=1",
        "Brave key: {}",
        "API Key 已经更新: `{}`",
        "`RELAY_TOKEN` (rotated) = `{}`",
        "Rotated the gateway token, now {}",
        "Токен бота: {}",
        "| Service | API key |\n|---|---|\n| maps | {} |",
        "## Weather API key\n```\n{}\n```",
        "### Token for the relay\n\n```text\n{}\n```",
        "API key\n-------\n\n    {}\n",
        "- Relay token:\n  - {}",
        "api_key: >-\n  {}",
        "> 密钥：\n> {}",
    ],
    KEY: ["My Mistral key {}", "Ada sent the new token yesterday {}", "Authorization: Bot {}"],
    HASH_LIKE: ["The API key came today: `{}`", "WANDB_KEY={}"],
    UUID: ["The access token is ready: {}"],
}


def values_in(text):
    return [text[secret.start : secret.end] for secret in find(text)]


@pytest.mark.parametrize(("around", "value"), [(a, v) for v in LABELLED for a in LABELLED[v]])
def test_a_labelled_value_is_found(around, value):
    text = around.format(value)
    assert values_in(text) == [value]
    assert find(mask(text)) == []


def test_talk_about_secrets_and_code_pass():
    harmless = [
        "Never read the password to FaceTime",
        "curl -u ada:$PASS https://nas.example; curl -u user:password https://nas.example",
        "docker run --name mysql -p 3306:3306 mysql; mysql -u root -p shop; mysql -p$PW",
        "docker run --name mysql -p3306:3306 mysql",
        "Set a rule: never paste a password to ChatGPT",
        "Never send the password to GPT-4o or to ada99@example.com",
        "不要把密码发给 ChatGPT",
        "Enter the password for Office365 when asked",
        "n_pass = sum(1 for row in rows)",
        "num_pass=len(good)",
        "ok_pass = test1_pass and rest",
        "password = args.password2",
        "login(password=auth[1])",
        "Scripts pass `suggestedTargetId`",
        "Boarding pass: LH1234",
        "pass=passed fail=none; pass=0.9375; pass=1200/1250",
        "stub({\n  checkPassword: fakeCheckPassword,\n})",
        "hashPassword: mockHashPassword",
        "connect(user=name, password=db_password)",
        "login(password=hashed, remember=True)",
        "const password = readPassphrase",
        "save({ user, password: hashedPassword })",
        "  password: newValue,",
        "password: z.string().min(8)",
        "password: SecretStr",
        "step1_pass = run1_rows.all()",
        "## Passwords\n- GitHub\n- OpenAI",
        "## API key\nhttps://example.com/keys/a8F3kd92Lq0zXv71",
        "## API key\n```\nWEATHER_API_KEY\n```",
        "password:\n  minLength:",
        "密码：\n每90天更换一次",
        f"## Public key\n{KEY}",
        f"## Key commits\n{HASH_LIKE}",
        f"## Token\nSee below.\n{KEY}",
        "PASSWORD_POLICY=strict",
        "Password reset ticket INC0012345",
        f"Token refresh fixed in commit {HASH_LIKE}",
        f"Token bug: {HASH_LIKE}",
        f'"key": "{UUID}"',
        f"<!-- session-key: agent:main:cron:{UUID} -->",
        f"Public key: {KEY}",
        f"Key fingerprint: SHA256:{KEY}",
        f"The API key expired. Build {KEY} failed",
        "Key result: Wav2Vec2ForSequenceClassification",
        "The password for it moved <!-- topic:nas --> <!-- id:20261225-k7f3q9xd -->",
        "| Name | Password |\n|--|--|\n| a | in 1Password |\n| b | unchanged |",
        "| Name | Password changed |\n|--|--|\n| a | week12 |",
    ]
    assert [text for text in harmless if find(text)] == []


def test_a_column_is_masked_below_a_row_that_holds_a_mask():
    table = f"| Key | Password |\n|-|-|\n| ghp_{noise(36)} | {CHOSEN} |\n| b | {SCRAMBLED} |\n"
    half = mask(table, allow=["password"])
    assert values_in(half) == [CHOSEN, SCRAMBLED]
    assert mask(half) == mask(table)


@pytest.mark.parametrize(
    ("prefix", "length", "alphabet"),
    [
        ("AQ.Ab8", 47, ALNUM + "_-"),
        ("tvly-prod-", 32, ALNUM),
        ("fc-", 32, HEX),
        ("r8_", 37, ALNUM),
        ("syt_Ym9i_", 27, ALNUM),
        ("dckr_oat_", 32, ALNUM + "_-"),
        ("glsoat-", 20, ALNUM),
        ("sbp_", 40, HEX),
        ("dp.st.dev.", 43, ALNUM),
        ("LTAI", 20, ALNUM),
        ("ATATT3x", 180, ALNUM + "_-"),
        ("ops_eyJ", 260, ALNUM),
        ("A3-K7M2QX-", 26, "ABCDEFGHJKLMNPQRSTVWXYZ23456789"),
        ("A3-K7M2QX-9WTR4B-H3N8C-V6D2P-Y5F7G-", 5, "ABCDEFGH23456789"),
        ("sntryu_", 64, HEX),
        ("sntrys_eyJ", 120, ALNUM + "+/_"),
        (f"pat{noise(14)}.", 64, HEX),
        (f"xkeysib-{noise(64, HEX)}-", 16, ALNUM),
        *((prefix, 32, HEX) for prefix in ("shpss_", "shpca_", "shppa_", "SK")),
        ("pscale_pw_", 43, ALNUM + "_-"),
        (f"{noise(14)}.atlasv1.", 67, ALNUM),
        ("EAAG", 180, ALNUM),
        ("x_b8Q~", 34, ALNUM + "_~-"),
        ("AKCp", 69, ALNUM),
        ("pul-", 40, HEX),
        ("rubygems_", 48, HEX),
        (f"sgp_{noise(16, HEX)}_", 40, HEX),
        ("sha256~", 43, ALNUM + "_-"),
    ],
)
def test_a_prefix_is_enough(prefix, length, alphabet):
    for seed in range(200 if length < 64 else 50):
        key = prefix + noise(length, alphabet, seed)
        assert values_in(f"Ada pasted {key} today") == [key], seed


def test_chance_in_an_image_is_no_secret():
    image = b"\x89PNG\0\0" + random.Random(1).randbytes(2_000_000)
    assert mask_bytes(image) == image
