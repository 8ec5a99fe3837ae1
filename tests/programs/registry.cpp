// registry [COUNT [PAUSE]]: two global maps hold 90% and 10% of one site's blocks, which come PAUSE
// microseconds apart. A member of a global structure, a thread's frame and an anonymous mapping
// each hold some more, and two globals share one.
#include <cstdlib>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <pthread.h>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>
#include <vector>
#define NOINLINE __attribute__((noinline))

struct Connection {
    std::vector<char> buffer;
    NOINLINE Connection() : buffer(4096)
    {
    }
    virtual ~Connection() = default;
};

NOINLINE std::shared_ptr<Connection> make_connection()
{
    return std::make_shared<Connection>();
}

std::map<int, std::shared_ptr<Connection>> registry;
std::map<int, std::shared_ptr<Connection>> idle;

struct {
    long counters[4];
    struct {
        int length;
        std::list<std::vector<char>> lines;
    } log;
} server;

void *volatile first_sharer, *volatile second_sharer;

NOINLINE void write_log()
{
    for (int i = 0; i < 50; i++)
        server.log.lines.emplace_back(2000);
}

NOINLINE void share()
{
    void **shared = static_cast<void **>(calloc(1, 70000));
    *shared = calloc(1, 30000);
    first_sharer = second_sharer = shared;
}

NOINLINE void fill_mapping()
{
    void *page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *static_cast<void *volatile *>(page) = calloc(1, 60000);
}

NOINLINE void serve(std::promise<void> *ready)
{
    pthread_setname_np(pthread_self(), "worker");
    void *volatile scratch = calloc(1, 80000);
    ready->set_value();
    while (scratch)
        pause();
}

int main(int argc, char **argv)
{
    static std::promise<void> ready;
    std::thread(serve, &ready).detach();
    ready.get_future().wait();
    write_log();
    share();
    fill_mapping();
    for (int i = 0, count = argc > 1 ? atoi(argv[1]) : 1000; i < count; i++) {
        (i % 10 ? registry : idle)[i] = make_connection();
        usleep(argc > 2 ? atoi(argv[2]) : 300);
    }
}
