"""Looks at an X display as a person would: it finds colours and reads words on the screen."""

import math
import os
import struct
import subprocess
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

WIDTH, HEIGHT = 1366, 768
PATIENCE = 120  # seconds, for any one thing to show
_STIRRING = 6000  # so many colour values may change in a picture at rest: a busy pointer, a notification's timer
_ZOOMS = (2, 3)  # Tesseract misreads letters of a screen's size, and seldom the same word at both of these


class Viewer:
    def __init__(self, framebuffer, folder):
        self._framebuffer, self._folder = framebuffer, folder
        self.lines = []  # as last read

    def look(self):
        """Returns the screen as rows of red, green and blue, from the XWD file that Xvfb draws in."""
        data = self._framebuffer.read_bytes()
        header = struct.unpack_from(">25I", data)
        pixels = np.frombuffer(data, np.uint8, offset=header[0] + 12 * header[19])
        return pixels.reshape(HEIGHT, WIDTH, 4)[:, :, 2::-1].copy()

    def save(self, name, picture=None):
        picture = self.look() if picture is None else picture
        image = QImage(picture.data, WIDTH, HEIGHT, 3 * WIDTH, QImage.Format.Format_RGB888)
        assert image.save(str(self._folder / f"{name}.png"))

    def find_colour(self, colour):
        """Waits for a patch of that colour, and returns its middle."""
        return self._wait_for(colour, [partial(_patch_of, colour)])

    def read(self, *phrases, save_as=None, fleeting=False):
        """Waits until all the phrases are on the screen together, and returns the middle of each.

        Of a phrase that shows twice, the one nearer to the first phrase counts.
        Reading takes seconds. With `fleeting`, the phrases count even if they came and went meanwhile.
        """

        def find(zoom, picture):
            lines = _lines_in(picture, zoom)
            self.lines = [" ".join(word for word, _ in line) for line in lines]
            found = [list(_places_of(phrase, lines)) for phrase in phrases]
            if not all(found):
                return None
            if save_as:
                self.save(save_as, picture)
            return [min(places, key=partial(math.dist, found[0][0])) for places in found]

        return self._wait_for(phrases, [partial(find, zoom) for zoom in _ZOOMS], fleeting)

    def _wait_for(self, wanted, searches, fleeting=False):
        """Tries the searches in turn on each picture on which the screen comes to rest, the newest first."""
        deadline, to_do = time.monotonic() + PATIENCE, deque(maxlen=None if fleeting else len(searches))
        before = resting = searched = running = None
        with ThreadPoolExecutor(1) as searcher:
            while time.monotonic() < deadline:
                picture = self.look()
                if _alike(picture, before) and not np.array_equal(picture, resting):
                    resting = picture
                    to_do.extend((search, picture) for search in reversed(searches))
                before = picture
                if running and running.done():
                    if (found := running.result()) and (fleeting or _alike(picture, searched)):
                        return found
                    running = None
                if to_do and not running:
                    search, searched = to_do.pop()
                    running = searcher.submit(search, searched)
                time.sleep(0.3)
        self.save("failed")
        raise AssertionError(f"{wanted} never showed. Last read: {self.lines}. See {self._folder}.")


def _alike(picture, other):
    return np.count_nonzero(picture != other) < _STIRRING


def _patch_of(colour, picture):
    # Only nearly that colour, since a panel scales and dims its icons.
    rows, columns = np.nonzero((abs(picture - np.array(list(bytes.fromhex(colour[1:])))) < 16).all(axis=2))
    return len(rows) > 20 and (int(np.median(columns)), int(np.median(rows)))


def _places_of(phrase, lines):
    """Finds a phrase whatever the spaces in it and the specks around it, which Tesseract often gets wrong."""
    for line in lines:
        places = [place for word, place in line for _letter in word]
        wanted = phrase.replace(" ", "")
        if (start := "".join(word for word, _ in line).find(wanted)) >= 0:
            yield places[start + len(wanted) // 2]


def _lines_in(picture, zoom):
    """Returns each line's words, with the middle of each."""
    grey = picture.mean(axis=2).astype(np.int16)
    # Whatever differs from its surroundings is ink, so that light text on dark is read too.
    around = sliding_window_view(np.pad(grey, 12, "edge"), (25, 25))[:, :, ::6, ::6].reshape(HEIGHT, WIDTH, -1)
    ink = abs(grey - np.partition(around, 12)[:, :, 12])
    page = (255 - np.clip(ink * 3 // 2, 0, 255)).astype(np.uint8)
    image = QImage(page.data, WIDTH, HEIGHT, WIDTH, QImage.Format.Format_Grayscale8)
    image = image.scaledToWidth(WIDTH * zoom, Qt.TransformationMode.SmoothTransformation)
    image.convertTo(QImage.Format.Format_Grayscale8)
    portable_greymap = b"P5 %d %d 255\n" % (image.bytesPerLine(), image.height()) + bytes(image.constBits())
    command = ["tesseract", "-", "-", "--psm", "11", "--dpi", str(96 * zoom), "-c", "tessedit_do_invert=0", "tsv"]
    environ = os.environ | {"OMP_THREAD_LIMIT": "1"}
    table = subprocess.run(command, input=portable_greymap, env=environ, capture_output=True, check=True).stdout
    words = [row for row in (line.split("\t") for line in table.decode().splitlines()[1:]) if row[-1].strip()]
    return [[(row[-1], _middle(row, zoom)) for row in line] for _, line in groupby(words, lambda r: r[2:5])]


def _middle(row, zoom):
    left, top, width, height = map(int, row[6:10])
    return (left + width // 2) // zoom, (top + height // 2) // zoom
