"""Titles lose pasted keys and passwords, and keep long names. All the keys here are made up."""

import random
import string

import pytest

from aiusagebar.model.secrets import without_secrets
from aiusagebar.tools.reader import TITLE_LENGTH, title_from


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("Use AKIA" + "IOSFODNN7EXAMPLE for S3", "Use … for S3"),
        ("Use wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY for S3", "Use … for S3"),
        ("Push with glpat-" + "madeupmadeupmadeup12", "Push with …"),
        ("Try sk-ant-" + "api03-made-up-key now", "Try … now"),
        ("Try ghp_" + "abcdefghijklmnopqrstuvwxyz0123456789", "Try …"),
        ("Decode dGhpcyBp/cyBhIHNl+Y3JldCB2/YWx1ZQ== please", "Decode … please"),
        ("Key 3f9a1c0b7d2e4f6a8b0c1d2e3f4a5b6c", "Key …"),
        ("Key 123e4567-e89b-42d3-a456-426614174000", "Key …"),
        ("Key " + "x" * 40, "Key …"),
        ("Open postgres://app:PASSWORD@db/shop", "Open postgres://…@db/shop"),
        ("Open redis://:p@ss/word@db:6379", "Open redis://…@db:6379"),
        ("Open mysql://root:cutsho", "Open mysql://…"),
        ("Run DB_PASSWORD=swordfish make", "Run DB_PASSWORD=… make"),
        ("Run mysql -u root -pswordfish shop", "Run mysql -u root -p… shop"),
        ('Set {"api_key": "plain words"} there', 'Set {"api_key": …} there'),
        ("The password is hunter2 there", "The password is … there"),
        ("Send Authorization: Bearer abc123def", "Send Authorization: Bearer …"),
        ("See https://hooks.example/services/incoming/Xk29LmQp7RtZ4vNb8WcY3dHs", "See https://hooks.…"),
    ],
)
def test_a_secret_is_removed(typed, title):
    assert without_secrets(typed) == without_secrets(title) == title


@pytest.mark.parametrize(
    "name",
    [
        "fix-checkout-rounding-for-vouchers",
        "migrate_customer_invoices_to_postgres_16",
        "feature/SHOP-1234-add-oauth2-login-to-k8s-e2e-tests",
        "Rename AbstractSingletonProxyFactoryBean and getUserAccountByIdOrEmail",
        "Why does parseHTTPResponseHeadersV2 fail?",
        "Read src/components/checkout/VoucherField.test.tsx",
        "Set CLAUDE_CODE_MAX_OUTPUT_TOKENS for claude-opus-4-5-20251101",
        "See https://github.com/acme/shop/pull/1234 and http://localhost:3000",
        "See http://localhost:3000/users/@me",
        "Fix the token: refresh fails when the password is empty",
        "task-scheduler-internationalization-cleanup",
    ],
)
def test_a_long_name_stays(name):
    assert without_secrets(name) == name


@pytest.mark.parametrize(
    "alphabet", [string.ascii_letters + string.digits + extra for extra in ("", "+/", "-_")] + [string.hexdigits[:16]]
)
@pytest.mark.parametrize("length", [32, 40, 64])
def test_random_keys_are_removed(alphabet, length):
    chance = random.Random(length)
    keys = ["".join(chance.choices(alphabet, k=length)) for _ in range(300)]
    assert [key for key in keys if key[8:20] in without_secrets(f"Use {key} here")] == []


def test_a_key_that_the_titles_end_would_split_is_removed_whole():
    words = "word " * (TITLE_LENGTH // 5 - 2)
    assert title_from(f"{words}Xk29LmQp7RtZ4vNb8WcY3dHs0aFg") == f"{words}…"
