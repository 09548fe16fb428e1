"""Saves what vendors report: each reading for the history, and each window's current figure."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.figures import CLOCK_TOLERANCE, Figure, latest_figure
from aiusagebar.model.limits import LimitReport, Window, same_reset
from aiusagebar.model.time import DAY
from aiusagebar.store import readings
from aiusagebar.store.clock_steps import redate_future_times
from aiusagebar.store.sql import Db, get_meta, transaction

# No window that resets keeps one figure for longer than this.
_LONGEST_RUN = 32 * DAY


class _Run(Struct, gc=False):
    """A window that read the same from one time to another."""

    first_at: int
    last_at: int
    window: Window


def save_poll(db: Db, account: int, report: LimitReport, now: int) -> None:
    """Saves a poll's reply, whose figures replace the stored ones whatever their times."""
    redate_future_times(db, now)
    sign_in, report = readings.sign_in_of(db, account), replace(report, first_at=now, last_at=now)
    _save_history(db, account, sign_in, [report])
    _save_listings(db, account, sign_in, [report], now)
    for window in report.windows:
        _save_figure(db, account, sign_in, Figure(window, now))
    db.execute("DELETE FROM refusals WHERE account = ? AND sign_in = ?", (account, sign_in))
    if report.refusal:
        db.execute("INSERT INTO refusals VALUES (?, ?, ?, ?)", (account, sign_in, report.refusal, now))


def confirm_poll(db: Db, account: int, report: LimitReport) -> None:
    """Restores a poll's figures if a scan that ran at the same time has overwritten them with older log lines."""
    if _overwritten(db, account, report):  # seldom, so the usual case waits for no other writer
        with transaction(db):
            for window in _overwritten(db, account, report):
                _save_figure(db, account, readings.sign_in_of(db, account), Figure(window, report.last_at))


def _overwritten(db: Db, account: int, report: LimitReport) -> list[Window]:
    doubts = readings.doubts(db, account)
    stored = {window.label: window for window, at in readings.known_windows(db, account) if at == report.last_at}
    return [
        each for each in report.windows if each.label in stored and (each != stored[each.label] or each.label in doubts)
    ]


def save_second_hand(db: Db, account: int, reports: Iterable[LimitReport], now: int) -> None:
    """Saves reports from logs, cached replies or status lines, which may be old, repeated or wrongly dated."""
    redate_future_times(db, now)
    cleared_at = get_meta(db, "cleared_at") or 0
    for sign_in, given in _by_sign_in(db, account, reports).items():
        doubts = readings.doubts(db, account, sign_in)
        stored = {
            window.label: Figure(window, at, doubts.get(window.label))
            for window, at in readings.known_windows(db, account, sign_in)
        }
        unseen = _not_read_before(db, account, sign_in, given, stored, now)
        dated = [report for report in unseen if report.last_at <= now + CLOCK_TOLERANCE]
        undated = [report for report in unseen if report.last_at > now + CLOCK_TOLERANCE]
        _save_listings(db, account, sign_in, dated, now)
        heard: defaultdict[str, list[Figure]] = defaultdict(list)
        for part in (dated, undated):  # separately, so that a time in the future cannot extend a valid run
            for label, series in _save_history(db, account, sign_in, part).items():
                heard[label] += [Figure(run.window, run.last_at) for run in series]
        for label, figures in heard.items():
            if (figure := latest_figure(stored.get(label), figures, now, cleared_at)) and figure != stored.get(label):
                _save_figure(db, account, sign_in, figure)


def _by_sign_in(db: Db, account: int, reports: Iterable[LimitReport]) -> dict[str, list[LimitReport]]:
    changes = readings.sign_in_changes(db, account)
    times = [since for since, _ in changes]
    grouped = defaultdict(list)
    for report in sorted(reports, key=lambda report: report.first_at):
        then = changes[bisect_right(times, report.last_at) - 1][1] if changes else readings.NOT_YET_KNOWN
        grouped[report.sign_in or then].append(report)
    return grouped


def _not_read_before(
    db: Db, account: int, sign_in: str, reports: Sequence[LimitReport], labels: Iterable[str], now: int
) -> list[LimitReport]:
    """Returns the reports that are not yet in the history. A log or a cache may be read more than once."""
    if reports[0].first_at == now:  # a status line: skip the check, for speed
        return list(reports)
    query = """SELECT used_percent, first_at, last_at, resets_at FROM readings
        WHERE account = ?1 AND sign_in = ?2 AND label = ?3 AND first_at BETWEEN ?4 - ?6 AND ?5 AND last_at >= ?4"""
    known, span = defaultdict(list), (reports[0].first_at, reports[-1].first_at)
    for label in labels:
        for used, *run in db.execute(query, (account, sign_in, label, *span, _LONGEST_RUN)):
            known[label, used].append(run)

    def is_known(report: LimitReport, window: Window) -> bool:
        return any(
            first_at <= report.first_at and report.last_at <= last_at and same_reset(resets_at, window.resets_at)
            for first_at, last_at, resets_at in known.get((window.label, window.used_percent), ())
        )

    return [each for each in reports if not (each.windows and all(is_known(each, w) for w in each.windows))]


def _save_listings(db: Db, account: int, sign_in: str, reports: Sequence[LimitReport], now: int) -> None:
    in_order = sorted(reports, key=lambda report: report.last_at)
    newest = {report.covers: min(report.last_at, now) for report in in_order if report.covers is not None}
    db.executemany(
        "INSERT INTO listings VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET at = max(at, excluded.at)",
        [(account, sign_in, scope, at) for scope, at in newest.items()],
    )


def _save_history(db: Db, account: int, sign_in: str, reports: Sequence[LimitReport]) -> dict[str, list[_Run]]:
    """Saves the reports' readings and plans, and returns the readings by label."""
    runs: dict[tuple[int | None, str, str], list[_Run]] = {}
    for report in reports:
        if report.plan:
            db.execute("REPLACE INTO plans (account, sign_in, plan) VALUES (?, ?, ?)", (account, sign_in, report.plan))
        for window in report.windows:
            series = runs.setdefault((None if window.name else window.minutes, window.name, window.scope), [])
            if series and series[-1].window == window:
                series[-1].last_at = max(series[-1].last_at, report.last_at)
            else:
                series.append(_Run(report.first_at, report.last_at, window))
    by_label = {series[0].window.label: series for series in runs.values()}
    for label, series in by_label.items():
        _save_series(db, (account, sign_in, label), series)
    return by_label


def _save_series(db: Db, key: tuple[int, str, str], series: Sequence[_Run]) -> None:
    head, *rest = series
    before = db.execute(
        """SELECT first_at, used_percent, resets_at FROM readings
           WHERE account = ? AND sign_in = ? AND label = ? AND first_at <= ? ORDER BY first_at DESC LIMIT 1""",
        (*key, head.first_at),
    ).fetchone()
    if before and before[1] == head.window.used_percent and same_reset(before[2], head.window.resets_at):
        head = replace(head, first_at=before[0])
    db.executemany(
        """INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET last_at = max(last_at, excluded.last_at)""",
        [(*key, run.first_at, run.window.used_percent, run.last_at, run.window.resets_at) for run in (head, *rest)],
    )


def _save_figure(db: Db, account: int, sign_in: str, figure: Figure) -> None:
    window = figure.window
    key, scope = (account, sign_in, window.label), (window.scope, window.account_wide, window.order)
    db.execute(
        "REPLACE INTO windows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*key, figure.at, window.minutes, window.used_percent, window.resets_at, *scope),
    )
    if window.name:
        db.execute(
            "REPLACE INTO window_names VALUES (?, ?, ?, ?, ?)",
            (account, window.label, window.name, window.by_calendar, window.has_overage),
        )
    db.execute("DELETE FROM doubts WHERE account = ? AND sign_in = ? AND label = ?", key)
    if figure.doubt:
        db.execute("INSERT INTO doubts VALUES (?, ?, ?, ?)", (*key, figure.doubt))
