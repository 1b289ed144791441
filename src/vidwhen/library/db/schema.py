"""The library's format, as a new library has it. migrations.py brings older ones up to it.

The tables keep their first names: `parts` holds chunks, `frames` segments, and `lines` cues.
"""

FORMAT = 8
APPLICATION = 0x7677686E  # "vwhn"
DATABASE = "library.sqlite"
TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
SHARD_PARTS = 1024

# Paths are bytes, because a file's name need not be valid text.
STATEMENTS = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID",
    """CREATE TABLE recordings (
        digest TEXT PRIMARY KEY,  -- SHA-256 of the file
        info TEXT NOT NULL,
        duration REAL NOT NULL,
        stamps TEXT NOT NULL,     -- what its metadata says of its start; see time_of_day.py
        transcriber TEXT          -- the Whisper that has heard all of it
    )""",
    """CREATE TABLE files (
        path BLOB PRIMARY KEY,
        digest TEXT NOT NULL REFERENCES recordings ON DELETE CASCADE,
        size INTEGER NOT NULL,
        modified INTEGER NOT NULL,
        inode TEXT NOT NULL,
        root BLOB NOT NULL,       -- the folder that was named to `index`
        volume BLOB NOT NULL,     -- where its drive was mounted
        sidecars TEXT NOT NULL DEFAULT '',
        changed INTEGER,          -- its ctime, which a program cannot put back
        sample TEXT,              -- see presence.py
        start TEXT,               -- by its stamps and its path; see core/start.py
        start_source TEXT
    )""",
    "CREATE INDEX files_by_digest ON files (digest)",
    "CREATE INDEX files_by_stamp ON files (size, modified)",
    "CREATE TABLE pending (path BLOB PRIMARY KEY) WITHOUT ROWID",
    """CREATE TABLE encodings (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        digest TEXT NOT NULL REFERENCES recordings ON DELETE CASCADE,
        stream TEXT NOT NULL,     -- which of the recording's streams of embeddings
        quality TEXT NOT NULL,
        spec TEXT NOT NULL,       -- a FeatureSpec, as JSON
        complete INTEGER NOT NULL DEFAULT 0,
        UNIQUE (digest, stream, spec)
    )""",
    # While a stream is encoded again, its old encoding is the one searched.
    """CREATE VIEW searched AS SELECT * FROM encodings e WHERE complete OR NOT EXISTS
        (SELECT 1 FROM encodings other WHERE other.digest = e.digest
         AND other.stream = e.stream AND other.complete)""",
    """CREATE TABLE parts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        encoding INTEGER NOT NULL REFERENCES encodings ON DELETE CASCADE,
        number INTEGER NOT NULL,  -- which minute
        first INTEGER NOT NULL,   -- its frames' ids run on from here, and are never used again
        count INTEGER NOT NULL,
        end REAL NOT NULL,
        damage TEXT NOT NULL,
        codes BLOB NOT NULL,      -- see codes.py
        UNIQUE (encoding, number)
    )""",
    """CREATE TABLE frames (
        id INTEGER PRIMARY KEY,
        start REAL NOT NULL,
        time REAL NOT NULL,
        cut REAL NOT NULL,
        vector BLOB NOT NULL      -- little-endian float16
    )""",
    """CREATE TRIGGER forget_frames AFTER DELETE ON parts BEGIN
        DELETE FROM frames WHERE id >= old.first AND id < old.first + old.count; END""",
    """CREATE TABLE shards (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        number INTEGER NOT NULL,  -- see shards.py
        stream TEXT NOT NULL,
        chunks BLOB NOT NULL,
        codes BLOB NOT NULL,
        UNIQUE (number, stream)
    )""",
    f"""CREATE TRIGGER forget_shard AFTER DELETE ON parts BEGIN
        DELETE FROM shards WHERE number = old.id / {SHARD_PARTS}; END""",
    """CREATE TABLE lines (
        id INTEGER PRIMARY KEY,
        digest TEXT NOT NULL REFERENCES recordings ON DELETE CASCADE,
        kind TEXT NOT NULL,       -- inside, beside or heard
        owner BLOB REFERENCES files ON DELETE CASCADE,  -- the file that it was beside
        start REAL NOT NULL,
        end REAL NOT NULL,
        text TEXT NOT NULL,
        speaker TEXT,
        track TEXT NOT NULL DEFAULT ''  -- which of several subtitle tracks
    )""",
    "CREATE INDEX lines_by_time ON lines (digest, start)",
    "CREATE INDEX lines_by_owner ON lines (owner)",
    f'CREATE VIRTUAL TABLE words USING fts5(text, tokenize="{TOKENIZER}")',
    """CREATE TRIGGER forget_words AFTER DELETE ON lines BEGIN
        DELETE FROM words WHERE rowid = old.id; END""",
    """CREATE TABLE passages (
        frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,  -- see passages.py
        encoding INTEGER NOT NULL,
        end REAL NOT NULL,
        text TEXT NOT NULL
    )""",
    """CREATE TABLE tracked (
        part INTEGER PRIMARY KEY REFERENCES parts ON DELETE CASCADE,
        content BLOB NOT NULL     -- see tracks.py
    )""",
    """CREATE TABLE unembedded (
        digest TEXT PRIMARY KEY REFERENCES recordings ON DELETE CASCADE
    ) WITHOUT ROWID""",
    """CREATE TRIGGER note_new_line AFTER INSERT ON lines BEGIN
        INSERT OR IGNORE INTO unembedded (digest) VALUES (new.digest); END""",
    """CREATE TRIGGER note_lost_line AFTER DELETE ON lines BEGIN
        INSERT OR IGNORE INTO unembedded (digest)
        SELECT digest FROM recordings WHERE digest = old.digest; END""",
    """CREATE TABLE word_times (
        line INTEGER PRIMARY KEY REFERENCES lines ON DELETE CASCADE,
        times TEXT NOT NULL       -- see transcripts.py
    )""",
    """CREATE TABLE screen_readings (
        digest TEXT PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
        version INTEGER NOT NULL
    ) WITHOUT ROWID""",
    """CREATE TABLE screen_texts (
        id INTEGER PRIMARY KEY,
        digest TEXT NOT NULL REFERENCES recordings ON DELETE CASCADE,
        start REAL NOT NULL,
        end REAL NOT NULL,
        lines TEXT NOT NULL,      -- see screen_texts.py
        is_fixture INTEGER NOT NULL
    )""",
    "CREATE INDEX screen_texts_by_time ON screen_texts (digest, start)",
    "CREATE VIRTUAL TABLE screen_pairs USING fts5(text, tokenize=ascii)",
    """CREATE TRIGGER forget_pairs AFTER DELETE ON screen_texts BEGIN
        DELETE FROM screen_pairs WHERE rowid = old.id; END""",
    # Files that an earlier release read. The next `index` reads their times and subtitles again.
    """CREATE TABLE outdated_files (
        path BLOB PRIMARY KEY REFERENCES files ON DELETE CASCADE
    ) WITHOUT ROWID""",
    """CREATE TABLE left_out (
        path BLOB PRIMARY KEY,    -- a file or folder that was removed
        root BLOB NOT NULL        -- the indexed folder that it lies in
    ) WITHOUT ROWID""",
    "CREATE TABLE unreadable (path BLOB PRIMARY KEY, error BLOB NOT NULL) WITHOUT ROWID",
    # These two are people's own work, so they outlast the recordings that they describe.
    """CREATE TABLE given_starts (
        digest TEXT PRIMARY KEY,
        start TEXT NOT NULL,
        source TEXT NOT NULL
    ) WITHOUT ROWID""",
    """CREATE TABLE labels (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        digest TEXT NOT NULL,
        path BLOB NOT NULL,
        start REAL NOT NULL,
        end REAL NOT NULL,
        text TEXT NOT NULL
    )""",
    f"PRAGMA application_id = {APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)
