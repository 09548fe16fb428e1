"""Python's own hashes. Importing hashlib would also load OpenSSL, which takes 3 ms and 4 MB."""

import sys
from _blake2 import blake2b
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hashlib import sha256
else:
    try:
        if sys.version_info >= (3, 12):
            from _sha2 import sha256
        else:
            from _sha256 import sha256
    except ImportError:  # some distributions build Python without it
        from hashlib import sha256

__all__ = ["blake2b", "sha256"]
