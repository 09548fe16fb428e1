"""The hash that every scan and hook needs."""

# This is hashlib's own blake2b. Importing hashlib would also load OpenSSL, which takes 3 ms.
from _blake2 import blake2b

__all__ = ["blake2b"]
