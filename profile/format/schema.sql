-- The current format of a recording. docs/reference/database.md explains it; the comments inside
-- each statement are kept by SQLite, so `.schema` shows them too.

CREATE TABLE run (              -- one row
    command TEXT NOT NULL,      -- quoted as for a shell
    directory TEXT,
    host TEXT,
    started_at INTEGER,         -- microseconds since 1970; all other times count from here
    tool_version TEXT NOT NULL,
    source TEXT NOT NULL,       -- launch, attach, or the format that was imported
    known_costs TEXT NOT NULL,  -- the costs that the source gives, separated by spaces; and `samples`
                                -- if the log has sampled blocks
    cleared INTEGER NOT NULL,   -- 1 if recycled blocks were cleared
    finished INTEGER NOT NULL DEFAULT 0,  -- 1 once the recorder has written everything
    complete INTEGER NOT NULL DEFAULT 0,  -- 1 if, besides, no event is missing
    problem TEXT,               -- why the recording is not complete, once that is known
    duration INTEGER NOT NULL DEFAULT 0,
    events INTEGER NOT NULL DEFAULT 0,
    allocations INTEGER NOT NULL DEFAULT 0,
    allocated INTEGER NOT NULL DEFAULT 0,
    temporary INTEGER NOT NULL DEFAULT 0,
    unfreed INTEGER NOT NULL DEFAULT 0,
    peak INTEGER NOT NULL DEFAULT 0,
    peak_time INTEGER NOT NULL DEFAULT 0,
    peak_position INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE sampling (         -- one row if the heap's figures are estimates, else none; since format 3
    interval INTEGER PRIMARY KEY,  -- the mean bytes between samples
    dropped INTEGER NOT NULL    -- samples for which the recorder had no room
);

CREATE TABLE sampled_origins (  -- what bounds the error of an origin's estimates; since format 3
    origin INTEGER PRIMARY KEY,
    smallest INTEGER NOT NULL   -- no sample of it had fewer bytes
);

CREATE TABLE processes (        -- one row a process image: an exec starts a new one
    id INTEGER PRIMARY KEY,
    pid INTEGER NOT NULL,
    parent INTEGER REFERENCES processes,  -- the image that forked, spawned or exec'd this one
    began TEXT NOT NULL,        -- launch, attach, fork, spawn or exec
    executable TEXT NOT NULL,
    command TEXT NOT NULL,
    start_time INTEGER NOT NULL,
    end_time INTEGER,
    ended TEXT,                 -- exit, signal, exec, unknown or running; NULL while recorded
    status INTEGER,             -- the exit status or the signal's number
    not_recorded TEXT,          -- why it has no events; NULL if it was recorded
    problem TEXT,               -- why events are missing; NULL if none is
    not_scanned TEXT,           -- why it has no final scan
    suppressions TEXT,          -- what its __lsan_default_suppressions returned
    end_position INTEGER,       -- the position after its end event
    allocations INTEGER NOT NULL,
    allocated INTEGER NOT NULL,
    temporary INTEGER NOT NULL,
    unfreed INTEGER NOT NULL,
    peak INTEGER NOT NULL,      -- its own highest level
    peak_position INTEGER NOT NULL
);

CREATE TABLE threads (          -- the threads that allocated, freed or have a CPU sample
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL REFERENCES processes,
    tid INTEGER NOT NULL,
    name TEXT NOT NULL          -- the last one seen
);

CREATE TABLE modules (          -- executables and libraries
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    build_id TEXT,
    modified INTEGER            -- its file's, in microseconds since 1970; since format 3
);

CREATE TABLE process_modules (  -- the modules that each process loaded
    process INTEGER NOT NULL REFERENCES processes,
    module INTEGER NOT NULL REFERENCES modules,
    base INTEGER NOT NULL,      -- run-time address minus the address in the file
    PRIMARY KEY (process, module, base)
) WITHOUT ROWID;

CREATE TABLE files (            -- source files; the last three columns are since format 3, and NULL if unread
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    checksum TEXT,              -- SHA-256 of the file as it was during the run, in hexadecimal
    size INTEGER,
    modified INTEGER            -- microseconds since 1970
);

CREATE TABLE functions (        -- one row a name in a module
    id INTEGER PRIMARY KEY,
    module INTEGER REFERENCES modules,
    name TEXT NOT NULL,         -- demangled, with parameters; module+0xOFFSET without a symbol
    mangled TEXT,               -- NULL where it equals the name
    named INTEGER NOT NULL      -- 0 for module+0xOFFSET
);

CREATE TABLE locations (        -- the distinct call instructions
    id INTEGER PRIMARY KEY,
    module INTEGER REFERENCES modules,
    address INTEGER NOT NULL,   -- return address - 1, as in the module's file; in a script, the line
    allocator TEXT              -- in a stack's innermost location, the symbol that it called. Stacks without
                                -- heap costs have mmap, mremap, cpu_sample, cpu_in_malloc or cpu_in_free.
);

CREATE TABLE frames (           -- the functions that a location stands for, inlined ones included
    location INTEGER NOT NULL REFERENCES locations,
    depth INTEGER NOT NULL,     -- 0 is innermost; all but the last of a location are inlined
    function INTEGER NOT NULL REFERENCES functions,
    file INTEGER REFERENCES files,
    line INTEGER,
    PRIMARY KEY (location, depth)
) WITHOUT ROWID;

CREATE TABLE runtime_modules (  -- the modules that are, or belong to, a language's runtime; since format 3
    module INTEGER PRIMARY KEY REFERENCES modules,
    role TEXT NOT NULL,         -- interpreter; script, a source file; or generated, code that is in no file
    runtime TEXT NOT NULL,      -- its name, and for an interpreter its version if that is known
    problem TEXT                -- why an interpreter's scripts have no frames
);

CREATE TABLE runtime_frames (   -- a runtime's name for a location, which is in `frames` too; since format 3
    location INTEGER PRIMARY KEY REFERENCES locations,
    name TEXT NOT NULL,
    file TEXT,
    line INTEGER
);

CREATE TABLE function_costs (   -- sums over the stacks that hold the function, each once; written at the finish
    function INTEGER PRIMARY KEY REFERENCES functions,
    allocations INTEGER NOT NULL,
    allocated INTEGER NOT NULL,
    temporary INTEGER NOT NULL,
    peak INTEGER NOT NULL,
    unfreed INTEGER NOT NULL
);

CREATE TABLE timeline (         -- one row an interval, from the row before to `time`
    time INTEGER PRIMARY KEY,   -- intervals grow to about 1/2000 of the time so far; an idle time is one row
    heap INTEGER NOT NULL,      -- the level at its end
    heap_min INTEGER NOT NULL,
    heap_max INTEGER NOT NULL,
    allocations INTEGER NOT NULL,
    allocated INTEGER NOT NULL
);

CREATE TABLE resident (         -- samples of RSS, summed over the recorded processes
    time INTEGER PRIMARY KEY,
    rss INTEGER NOT NULL,
    file_backed INTEGER         -- the part that is files or shared memory
);

CREATE TABLE marks (            -- named moments
    time INTEGER NOT NULL,
    position INTEGER NOT NULL,
    process INTEGER,
    name TEXT NOT NULL,
    mappings INTEGER NOT NULL   -- the rows of `mappings` before it
);

CREATE TABLE mappings (         -- with --mmap: changes of the program's own anonymous mappings, in rowid order
    time INTEGER NOT NULL,
    position INTEGER NOT NULL,
    origin INTEGER NOT NULL,    -- the origin that mapped the bytes
    change INTEGER NOT NULL     -- negative for an unmap; the end of a process unmaps its bytes without a row
);

CREATE TABLE cpu_slices (       -- with --cpu: each origin's CPU time in a stretch of the run; since format 3
    start_time INTEGER NOT NULL,
    time INTEGER NOT NULL,      -- its end; stretches do not overlap, and follow each other in rowid order
    count INTEGER NOT NULL,
    origins BLOB NOT NULL, times BLOB NOT NULL
);

CREATE TABLE unsampled_threads (  -- with --cpu: the threads whose time is in no sample; since format 3
    process INTEGER NOT NULL REFERENCES processes,
    reason TEXT NOT NULL,       -- brief, no_signal, no_timer, signal_stack, seccomp, dropped, cut_off or unseen
    threads INTEGER NOT NULL,
    cpu INTEGER NOT NULL,       -- as far as it is known
    UNIQUE (process, reason)
);

CREATE TABLE scans (            -- searches of a process's memory for pointers to its blocks
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL REFERENCES processes,
    time INTEGER NOT NULL,
    final INTEGER NOT NULL,     -- 1 if it accounts for the process's unfreed blocks
    reachable INTEGER NOT NULL,
    reachable_blocks INTEGER NOT NULL,
    graph_blocks INTEGER NOT NULL,
    graph_edges INTEGER NOT NULL,
    block_leaks BLOB NOT NULL, block_sizes BLOB NOT NULL, edge_counts BLOB NOT NULL, edges BLOB NOT NULL
);

CREATE TABLE leaks (            -- one row a scan, origin, kind and test
    id INTEGER PRIMARY KEY,
    scan INTEGER NOT NULL REFERENCES scans,
    kind TEXT NOT NULL,         -- direct, indirect, possible or unknown
    origin INTEGER NOT NULL,    -- it is an ancestor's if the process inherited the blocks and outlived that one
    thread INTEGER NOT NULL REFERENCES threads,
    stack INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    blocks INTEGER NOT NULL
);

CREATE TABLE tests (            -- the tests that ran; since format 3, as are the next three tables
    id INTEGER PRIMARY KEY,
    parent INTEGER REFERENCES tests,  -- the test that ran this one
    kind TEXT NOT NULL,         -- ctest, meson, automake, googletest, fixture or api
    name TEXT NOT NULL,
    place TEXT NOT NULL         -- a case's executable, meson's suites, or else the test's folder
);

CREATE TABLE process_tests (    -- the test that started a process
    process INTEGER PRIMARY KEY REFERENCES processes,
    test INTEGER NOT NULL REFERENCES tests
);

CREATE TABLE thread_tests (     -- the case that a thread is in, up to its next row in rowid order
    thread INTEGER NOT NULL REFERENCES threads,
    first_allocation INTEGER NOT NULL,  -- the run's allocations before this row
    test INTEGER REFERENCES tests
);

CREATE TABLE leak_tests (       -- the test in which a leak's blocks were allocated
    leak INTEGER PRIMARY KEY REFERENCES leaks,
    test INTEGER NOT NULL REFERENCES tests
);

CREATE TABLE unaccounted (      -- where a scan found much resident memory in no heap, stack or module; since format 3
    scan INTEGER PRIMARY KEY REFERENCES scans,
    bytes INTEGER NOT NULL
);

CREATE TABLE python_scans (     -- the scans of processes with CPython; since format 3
    scan INTEGER PRIMARY KEY REFERENCES scans,
    small_objects INTEGER NOT NULL,  -- 1 if all objects were blocks, and none lay in its own arenas
    containers INTEGER NOT NULL      -- 1 if it was finalised, so that lost containers could be found
);

CREATE TABLE rss (              -- the resident bytes of a process at a scan during its run; since format 3
    scan INTEGER PRIMARY KEY REFERENCES scans,
    occasion TEXT NOT NULL,     -- snapshot, planned or exit
    allocator TEXT,             -- glibc, jemalloc, tcmalloc or mimalloc; NULL for any other
    live INTEGER NOT NULL,      -- these eight sum to RSS
    overhead INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    returnable INTEGER NOT NULL,
    stacks INTEGER NOT NULL,
    other INTEGER NOT NULL,
    files INTEGER NOT NULL,
    recording INTEGER NOT NULL,
    count INTEGER NOT NULL,     -- of the origins that had live blocks, and so of the numbers in each blob
    origins BLOB NOT NULL,
    bytes BLOB NOT NULL, blocks BLOB NOT NULL,  -- that were live
    resident BLOB NOT NULL,                     -- the cost `resident`
    pinned_shares BLOB NOT NULL,                -- the cost `pinned`
    pinned_alone BLOB NOT NULL,                 -- its part in pages that no other origin holds
    untouched BLOB NOT NULL,                    -- bytes in whole pages that were neither resident nor swapped out
    duplicate BLOB NOT NULL, duplicate_blocks BLOB NOT NULL  -- equal to a block of the same or a lower origin
);

CREATE TABLE holder_names (     -- the roots and classes of holder trees; since format 3
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,         -- global, thread or mapping; or blocks, for a class
    name TEXT NOT NULL,
    file TEXT,
    line INTEGER
);

CREATE TABLE holder_trees (     -- what held the reachable blocks at an inspection; since format 3
    scan INTEGER PRIMARY KEY REFERENCES scans,
    nodes INTEGER NOT NULL,
    parts INTEGER NOT NULL,
    parents BLOB NOT NULL, names BLOB NOT NULL, origins BLOB NOT NULL, blocks BLOB NOT NULL,
    part_nodes BLOB NOT NULL, part_retainers BLOB NOT NULL, part_bytes BLOB NOT NULL
);

CREATE TABLE fatal_stacks (     -- where a process was when a signal killed it; since format 3
    process INTEGER PRIMARY KEY REFERENCES processes,
    stack INTEGER NOT NULL REFERENCES leak_nodes
);

CREATE TABLE bad_calls (        -- bad frees and failed allocations, by process, test and call; since format 3
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL REFERENCES processes,
    kind TEXT NOT NULL,         -- double, invalid or mismatched for a free; failed for an allocation
    pointer TEXT,               -- of an invalid free: interior, stack, global or unknown
    count INTEGER NOT NULL,
    size INTEGER,               -- of the first call's block; or the most that was asked for, negative from 2^63 on
    offset INTEGER,             -- of the first call's interior pointer
    whole INTEGER NOT NULL,     -- 0 if `stack` has only its innermost location
    origin INTEGER NOT NULL, stack INTEGER REFERENCES leak_nodes,            -- of the call; need not have allocated
    block_origin INTEGER, block_stack INTEGER REFERENCES leak_nodes,         -- where the block was allocated
    first_origin INTEGER, first_stack INTEGER REFERENCES leak_nodes,         -- where it was first freed
    test INTEGER REFERENCES tests                                            -- that made the call
);

CREATE TABLE leak_nodes (       -- the stack nodes that leaks, bad calls and fatal stacks use, as plain rows
    id INTEGER PRIMARY KEY,
    parent INTEGER REFERENCES leak_nodes,
    location INTEGER NOT NULL REFERENCES locations
);

CREATE VIEW leak_frames AS      -- the frames of each leak; order by (level, depth) for innermost first
WITH RECURSIVE walk (leak, level, node) AS (
    SELECT id, 0, stack FROM leaks
    UNION ALL
    SELECT leak, level + 1, parent FROM walk JOIN leak_nodes ON id = node WHERE parent < id
)
SELECT leak, level, depth, functions.name AS function, files.path AS file, line
FROM walk
JOIN leak_nodes ON leak_nodes.id = node
JOIN frames USING (location)
JOIN functions ON functions.id = frames.function
LEFT JOIN files ON files.id = frames.file;

CREATE TABLE stack_nodes (first INTEGER PRIMARY KEY, count INTEGER NOT NULL, parents BLOB NOT NULL, locations BLOB NOT NULL);

CREATE TABLE origins (first INTEGER PRIMARY KEY, count INTEGER NOT NULL, threads BLOB NOT NULL, stacks BLOB NOT NULL);

CREATE TABLE origin_costs (     -- each origin's totals; written at the finish
    first INTEGER PRIMARY KEY,
    count INTEGER NOT NULL,
    allocations BLOB NOT NULL, allocated BLOB NOT NULL, temporary BLOB NOT NULL,
    unfreed BLOB NOT NULL, unfreed_blocks BLOB NOT NULL, peak BLOB NOT NULL, peak_blocks BLOB NOT NULL
);

CREATE TABLE chunks (           -- the event log
    position INTEGER PRIMARY KEY,        -- events before this chunk
    events INTEGER NOT NULL,
    start_time INTEGER NOT NULL,         -- of its first event
    end_time INTEGER NOT NULL,           -- of its last event
    first_allocation INTEGER NOT NULL,   -- allocations before this chunk
    highest_origin INTEGER NOT NULL,     -- the highest that allocated before this chunk
    heap INTEGER NOT NULL,               -- the level before its first event
    peak INTEGER NOT NULL,               -- the highest level from there to its end
    peak_position INTEGER NOT NULL,
    far_frees INTEGER NOT NULL,          -- frees of blocks from earlier chunks
    oldest_freed INTEGER,                -- their lowest allocation number, so that a query for the frees
                                         -- of blocks older than a range can skip the chunk
    far_allocations BLOB NOT NULL, far_origins BLOB NOT NULL, far_sizes BLOB NOT NULL,
    kinds BLOB NOT NULL, origins BLOB NOT NULL, sizes BLOB NOT NULL, ages BLOB NOT NULL, extras BLOB NOT NULL
);

CREATE TABLE checkpoints (      -- what each origin did since the checkpoint before
    position INTEGER PRIMARY KEY,        -- the end of a chunk, or a kept moment
    count INTEGER NOT NULL,
    origins BLOB NOT NULL, allocations BLOB NOT NULL, allocated BLOB NOT NULL,
    temporary BLOB NOT NULL, frees BLOB NOT NULL, freed BLOB NOT NULL
);

CREATE TABLE slices (           -- how each origin's live bytes changed since the slice before
    position INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,               -- of the last event before `position`
    count INTEGER NOT NULL,
    origins BLOB NOT NULL, changes BLOB NOT NULL
);

CREATE TABLE cap (              -- one row if the file's size was limited; since format 3
    max_file_size INTEGER NOT NULL,
    slice_length INTEGER NOT NULL,       -- how long a slice may last by merging; 0 if none was merged
    cpu_slice_length INTEGER NOT NULL,   -- the same for `cpu_slices`
    cpu_merged_until INTEGER NOT NULL    -- the time at which the last merged row of `cpu_slices` ends
);

CREATE TABLE kept_moments (     -- the checkpoints whose chunks are gone; the log begins at the last; since format 3
    position INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,               -- of the last event before `position`
    first_allocation INTEGER NOT NULL,   -- this and `heap` are as for a chunk that began here
    heap INTEGER NOT NULL
);

CREATE TABLE shared_processes ( -- rows of a capped file that stand for one process after another; since format 3
    process INTEGER PRIMARY KEY REFERENCES processes,  -- its pid is 0, and its end that of the last
    count INTEGER NOT NULL
);

CREATE TABLE leftovers (        -- what those processes held at their ends; since format 3
    origin INTEGER PRIMARY KEY,
    bytes INTEGER NOT NULL,     -- unfreed in the totals and costs; checkpoints and slices have them as freed
    blocks INTEGER NOT NULL
);

CREATE TABLE shared_threads (   -- the same for threads, whose tid is then 0; since format 3
    thread INTEGER PRIMARY KEY REFERENCES threads,
    count INTEGER NOT NULL
);
