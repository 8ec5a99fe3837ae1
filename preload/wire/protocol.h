/* How a process joins a recording. Both sides come from one build.
 *
 * The recorder listens on an abstract Unix socket, named in HT_VARIABLE. Every user can see that
 * name, so a message must carry the secret from the same variable, and a process checks who it
 * has reached before it sends one. Each connection serves one request and is then closed: the
 * program never has a descriptor of ours. */
#pragma once

#include <stdint.h>
#include <sys/socket.h>

#define HT_VARIABLE "HEAPTRACK_C_RUN"
#define HT_LIBRARY_NAME "libheaptrack-c-preload.so"

/* The variable's value is four fields of hexadecimal digits, with nothing between them. */
enum {
    HT_NAME_DIGITS = 16,
    HT_SECRET_DIGITS = 32,
    HT_MODE_DIGITS = 1, /* a new program must know how long to wait for its first answer */
    HT_USER_DIGITS = 8, /* the recorder's user id */
    HT_VALUE_LENGTH = HT_NAME_DIGITS + HT_SECRET_DIGITS + HT_MODE_DIGITS + HT_USER_DIGITS,
    HT_MODE_EXACT = '0',
    HT_MODE_SAMPLED = '1',
};
#define HT_SOCKET_PREFIX "heaptrack-c/"

/* Why a process image has no events. */
typedef enum {
    HT_RECORDABLE,
    HT_UNRECORDABLE_STATIC,
    HT_UNRECORDABLE_GO,
    HT_UNRECORDABLE_SETUID,
    HT_UNRECORDABLE_ARCHITECTURE,
    HT_UNRECORDABLE_OTHER_LIBC,
    HT_UNRECORDABLE_SANITIZER,
    HT_UNRECORDABLE_LIBRARY_UNREADABLE,
    HT_UNRECORDABLE_OTHER_RECORDER,
    HT_UNRECORDABLE_KERNEL,
    HT_UNRECORDABLE_NO_RESOURCES,
    HT_UNRECORDABLE_SECCOMP,
    HT_UNRECORDABLE_NEVER_CONNECTED,
    HT_UNRECORDABLE_STALLED,
    HT_UNRECORDABLE_COUNT,
} HtUnrecordable;

typedef enum {
    HT_REQUEST_JOIN = 1, /* a new process image; answered by an HtReply */
    HT_REQUEST_EXEC,     /* the sender is about to exec; it sends one more byte if that fails, so
                          * a connection that just closes means that it worked */
    HT_REQUEST_SPAWNED,  /* the sender has started a child with posix_spawn */
    HT_REQUEST_SNAPSHOT, /* of the process `own_pid`; needs no secret from the recorder's user */
    HT_REQUEST_MARK,     /* likewise; the mark's name follows */
} HtRequestKind;

/* The descriptors that a join may bring. They go on working where the recorder could not open
 * them itself, or no longer could. */
typedef enum {
    HT_FILE_EXE,
    HT_FILE_MEM,
    HT_FILE_MAPS,
    HT_FILE_PAGEMAP,
    HT_FILE_COUNT,
} HtProcFile;

static inline const char *ht_proc_file_name(HtProcFile file)
{
    static const char *const names[] = {"exe", "mem", "maps", "pagemap"};
    return names[file];
}

/* Of /proc/PID/task, which has one more for each further thread. */
#define HT_LINKS_OF_ONE_THREAD 3

/* Room for the descriptors of any message. */
typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(HT_FILE_COUNT * sizeof(int))];
} HtPassedFiles;

/* An exec or a spawn is followed by the path and the arguments, each ended by a zero byte. */
#define HT_REQUEST_TEXT_MAX 32768

typedef struct {
    char secret[HT_SECRET_DIGITS];
    uint32_t kind;
    uint32_t unrecordable;
    int32_t own_pid; /* as the sender sees it, which differs inside a PID namespace */
    uint32_t image;  /* whose memory the sender has or has inherited; 0 in a new program */
    union {
        struct {
            uint32_t fork_number; /* 0 if the fork did not pass through the hooks */
            uint32_t files;       /* a bit for each HtProcFile that is attached */
        } join;
        struct {
            int32_t child;
            uint64_t clock; /* from before the spawn */
        } spawned;
    };
} HtRequest;

enum {
    HT_OPTION_CHILDREN = 1 << 0,
    HT_OPTION_SCAN = 1 << 1,
    HT_OPTION_CLEAR = 1 << 2,
    HT_OPTION_VERIFY = 1 << 3,
    HT_OPTION_PAUSED = 1 << 4,
    HT_OPTION_MAPPINGS = 1 << 5,
    HT_OPTION_TRACED = 1 << 6, /* by a debugger, which would see each fatal signal twice */
    HT_OPTION_INSPECT = 1 << 7,
    HT_OPTION_INHERITS = 1 << 8, /* the recorder knows what its parent had at the fork */
};

/* Comes with two descriptors, the stream's and the run's, unless `image` is 0: not recorded. */
typedef struct {
    uint32_t image;
    uint32_t options;
    uint32_t large_rings, ring_limit;
    uint32_t cpu_period;                   /* microseconds between CPU samples; 0 for none */
    uint64_t sample_interval, sample_seed; /* the interval is 0 for an exact recording */
    /* Where the executable's file has these functions of LeakSanitizer's interface, or 0. */
    uint64_t suppressions_function, turned_off_function;
} HtReply;

/* The most bytes that are kept of what __lsan_default_suppressions returns. */
#define HT_SUPPRESSIONS_MAX (1u << 20)

/* What the recorder calls in a process that it attaches to, with the variable's value. The number
 * is that of this protocol, as the process may have an older library from an earlier attach. */
#define HT_ATTACH_FUNCTION heaptrack_c_attach_3
#define HT_DETACH_FUNCTION heaptrack_c_detach_3

/* A bool that the first sets, and the recorder clears once its patches are in. A child that is
 * forked in between lacks some hooks, and so is left out like one from before the attach. */
#define HT_IS_ATTACHING heaptrack_c_is_attaching_3

/* Where the recorder sends a thread whose call it has cut short; see system/transfer.h. */
#define HT_FINISH_TRANSFER heaptrack_c_finish_transfer_3

typedef enum {
    HT_ATTACHED = 1,
    HT_ATTACH_ALREADY_RECORDED,
    HT_ATTACH_NOT_JOINED,
} HtAttachResult;
