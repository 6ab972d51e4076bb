import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.model.masking import looks_secret, mask

CARRIERS = [
    "password={}",
    "DB_PASSWORD: {}",
    '{{"apiKey": "{}", "user": "app"}}',
    "postgres://app:{}@db:5432/shop",
    "Authorization: Bearer {}",
    "mysql --password {} -h db",
    "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
]


@given(st.sampled_from(CARRIERS), st.from_regex(r"[A-Za-z][A-Za-z0-9!#%+_]{9,30}", fullmatch=True))
def test_a_secret_is_masked_and_masking_again_changes_nothing(carrier, secret):
    masked = mask(f"login failed: {carrier.format(secret)} (try 2)")
    assert secret not in masked
    assert masked.startswith("login failed: ")
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "password authentication failed for user app",
        "TOKEN_TTL=300",
        "image web@sha256:" + "ab12" * 16,
        'secret "db" not found',
    ],
)
def test_text_about_secrets_stays(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("DB_PASSWORD", "x", True),
        ("secretKeyBase", "x", True),
        ("DATABASE_URL", "postgres://a:b@c/d", True),
        ("DATABASE_URL", "postgres://c/d", False),
        ("USE_TOKEN", "false", False),
        ("DB_POOL_SIZE", "10", False),
    ],
)
def test_settings_that_look_secret(name, value, secret):
    assert looks_secret(name, value) == secret


def test_a_secret_word_before_many_digits_is_read_to_the_end():
    # A pattern that backtracks over the digits would never finish.
    assert mask(f"token{'1' * 200} password=abc").endswith(" password=***")
