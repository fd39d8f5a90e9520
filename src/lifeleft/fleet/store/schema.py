"""Store format 2: store.sqlite holds all but the samples of waveforms and spectra, which lie in raw.sqlite."""

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"LIFE")
FILE_NAME, RAW_FILE_NAME = "store.sqlite", "raw.sqlite"

# `redo` says whose recording it is, where this file alone has waited for the disk.
RAW_TABLE = "CREATE TABLE IF NOT EXISTS raw (id INTEGER PRIMARY KEY AUTOINCREMENT, redo TEXT, content BLOB NOT NULL)"

STATEMENTS = (
    # `place` is its name in the watched folder, `folder` the subfolder that it is read from, and
    # `found` what its files said of it.
    """CREATE TABLE assets (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, settings TEXT NOT NULL DEFAULT '{}',
        found TEXT NOT NULL DEFAULT '{}', place TEXT UNIQUE, folder TEXT
    )""",
    "CREATE INDEX assets_by_folder ON assets (folder)",
    # Waveforms and spectra. `raw` is null once thinned; `measured` holds the indicators that `layout` names, and
    # `stale` says that they are still to be taken; `file` and `signature` are of the watched folder.
    """CREATE TABLE recordings (
        asset INTEGER NOT NULL, time_s REAL NOT NULL, digest BLOB NOT NULL, raw INTEGER, damage TEXT,
        rpm REAL, load_n REAL, temperature_c REAL, meter_s REAL, running REAL, file TEXT, signature TEXT,
        stale INTEGER NOT NULL DEFAULT 1, layout INTEGER, measured BLOB, features BLOB,
        PRIMARY KEY (asset, time_s)
    ) WITHOUT ROWID""",
    "CREATE TABLE layouts (id INTEGER PRIMARY KEY, names TEXT NOT NULL)",
    # Ready values, in blocks of rows that do not overlap. `cells` is float64: the times, then each named column.
    """CREATE TABLE readings (
        asset INTEGER NOT NULL, watched INTEGER NOT NULL, first_s REAL NOT NULL, last_s REAL NOT NULL,
        names TEXT NOT NULL, cells BLOB NOT NULL, PRIMARY KEY (asset, watched, last_s)
    )""",
    """CREATE TABLE events (
        asset INTEGER NOT NULL, time_s REAL NOT NULL, kind TEXT NOT NULL, watched INTEGER NOT NULL DEFAULT 0,
        who TEXT NOT NULL DEFAULT '', note TEXT NOT NULL DEFAULT '', recorded_s REAL,
        PRIMARY KEY (asset, time_s, kind)
    ) WITHOUT ROWID""",
    """CREATE TABLE journal (
        asset INTEGER NOT NULL, time_s REAL NOT NULL, what TEXT NOT NULL, who TEXT NOT NULL, note TEXT NOT NULL
    )""",
    "CREATE INDEX journal_by_asset ON journal (asset)",
    "CREATE TABLE models (name TEXT PRIMARY KEY, content BLOB NOT NULL)",
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value NOT NULL)",
    # `basis` and `measured_as` are digests of all that the answer and the indicators rest on.
    """CREATE TABLE standings (
        asset INTEGER PRIMARY KEY, basis TEXT NOT NULL DEFAULT '', measured_as TEXT NOT NULL DEFAULT '',
        due INTEGER NOT NULL DEFAULT 1, wake_s REAL, received_s REAL, answer TEXT, rhythm TEXT, deliveries TEXT,
        problem TEXT, seen_s REAL NOT NULL DEFAULT -9e999, passed TEXT, told TEXT, acknowledged TEXT, shelved TEXT
    )""",
    """CREATE TABLE checkpoints (
        asset INTEGER NOT NULL, time_s REAL NOT NULL, count INTEGER NOT NULL, lasting INTEGER NOT NULL,
        recent TEXT NOT NULL, monitor BLOB NOT NULL, PRIMARY KEY (asset, time_s)
    )""",
    "CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, channel TEXT NOT NULL, payload TEXT NOT NULL)",
    """CREATE TABLE problems (
        source TEXT NOT NULL, subject TEXT NOT NULL, cause TEXT NOT NULL, time_s REAL NOT NULL,
        PRIMARY KEY (source, subject)
    )""",
    # Two files cannot commit as one, so raw is written before its recording and deleted after it.
    "CREATE TABLE last_raw (id INTEGER NOT NULL)",
    "INSERT INTO last_raw VALUES (0)",
    "CREATE TABLE discarded (raw INTEGER PRIMARY KEY)",
    """CREATE TRIGGER withdrawn AFTER DELETE ON recordings WHEN old.raw IS NOT NULL
        BEGIN INSERT INTO discarded VALUES (old.raw); END""",
    """CREATE TRIGGER thinned AFTER UPDATE OF raw ON recordings WHEN old.raw IS NOT NULL AND old.raw IS NOT new.raw
        BEGIN INSERT INTO discarded VALUES (old.raw); END""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
