/* wordcount DIR: counts the words in every file under DIR, a thread a file.
 *
 * Created threads and attached host threads share the files. All use crt_strtok at once, and they
 * end in every way that a thread can. The total must match a single-threaded count, and nothing
 * may be live at the end. */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threadshim.h>

enum { IN_FLIGHT = 32, HOST_THREADS = 4 };
enum ending { RETURN, THREAD_EXIT, PTHREAD_EXIT, CANCEL, ENDINGS };

static char **files;
static size_t file_count;
static atomic_size_t next_file, words, ended[ENDINGS], by_hosts;

static void must(int status, const char *what) {
    if (status != 0)
        errx(1, "%s: %s", what, thread_last_error());
}

static int add_file(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)place;
    if (type == FTW_DNR)
        errx(1, "%s: cannot read the folder", path);
    if (type != FTW_F || !S_ISREG(status->st_mode))
        return 0;
    files = reallocarray(files, file_count + 1, sizeof *files);
    return files && (files[file_count++] = strdup(path)) ? 0 : -1;
}

static size_t count_words(const char *path, char *(*tokenize)(char *, const char *)) {
    static const char spaces[] = " \t\r\n\f\v";
    FILE *file = fopen(path, "r");
    if (!file)
        err(1, "%s", path);
    char *text = NULL;
    size_t capacity, count = 0;
    while (getdelim(&text, &capacity, '\0', file) > 0)
        for (char *word = tokenize(text, spaces); word; word = tokenize(NULL, spaces))
            count++;
    free(text);
    fclose(file);
    return count;
}

static void end(enum ending how) {
    ended[how]++;
    if (how == THREAD_EXIT)
        thread_exit(NULL);
    if (how == PTHREAD_EXIT)
        pthread_exit(NULL);
    if (how == CANCEL) {
        pthread_cancel(pthread_self());
        pthread_testcancel();
    }
}

static void *count_one_file(void *index) {
    words += count_words(files[(size_t)index], crt_strtok);
    end((size_t)index % ENDINGS);
    return NULL;
}

/* A thread that the host made. It never detaches: the library does that when it ends. */
static void *count_as_host_thread(void *index) {
    must(thread_attach(NULL), "thread_attach");
    for (size_t i, share = file_count / 16; share-- > 0 && (i = next_file++) < file_count;) {
        words += count_words(files[i], crt_strtok);
        by_hosts++;
    }
    end((size_t)index % ENDINGS);
    return NULL;
}

static void join(thread_handle *thread) {
    int status = *thread ? thread_join(*thread, NULL) : 0;
    must(status == ECANCELED ? 0 : status, "thread_join");
    *thread = 0;
}

static void count_with_threads(void) {
    pthread_t hosts[HOST_THREADS];
    for (size_t i = 0; i < HOST_THREADS; i++)
        if ((errno = pthread_create(&hosts[i], NULL, count_as_host_thread, (void *)i)))
            err(1, "pthread_create");

    thread_options options = THREAD_OPTIONS_INIT;
    options.name = "wordcount";
    options.stack_size = 256 * 1024;
    thread_handle threads[IN_FLIGHT] = {0};
    for (size_t i, slot = 0; (i = next_file++) < file_count; slot = (slot + 1) % IN_FLIGHT) {
        join(&threads[slot]);
        must(thread_create(&threads[slot], &options, count_one_file, (void *)i), "thread_create");
    }

    for (size_t i = 0; i < IN_FLIGHT; i++)
        join(&threads[i]);
    for (size_t i = 0; i < HOST_THREADS; i++)
        pthread_join(hosts[i], NULL);
}

static void print_counter(const char *name, uint64_t live, uint64_t peak, uint64_t total) {
    printf("%-8s %6" PRIu64 " %6" PRIu64 " %6" PRIu64 "\n", name, live, peak, total);
}

static bool print_counters(void) {
    thread_stats s = THREAD_STATS_INIT;
    must(thread_trim(), "thread_trim");
    must(thread_get_stats(&s), "thread_get_stats");
    printf("\n%15s %6s %6s\n", "live", "peak", "total");
    print_counter("threads", s.threads_live, s.threads_peak, s.threads_total);
    print_counter("stacks", s.stacks_live, s.stacks_peak, s.stacks_total);
    print_counter("states", s.states_live, s.states_peak, s.states_total);
    printf("\n%" PRIu64 " threads started on a warm stack\n", s.stacks_reused);
    return s.threads_live + s.stacks_live + s.states_live + s.handles_live + s.stacks_cached == 0;
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "usage: wordcount DIR");
    char *top = realpath(argv[1], NULL); /* the folder itself may be a link */
    if (!top || nftw(top, add_file, 32, FTW_PHYS) != 0)
        err(1, "%s", argv[1]);
    free(top);

    count_with_threads();
    size_t expected = 0;
    for (size_t i = 0; i < file_count; i++) {
        expected += count_words(files[i], strtok);
        free(files[i]);
    }
    free(files);
    if (words != expected)
        errx(1, "the threads counted %zu words, but one thread counts %zu", words, expected);

    printf("%zu files, %zu words, the same as one thread counts\n", file_count, words);
    printf("%zu files went to %d attached host threads, the rest to a new thread each\n", by_hosts,
           HOST_THREADS);
    printf("%zu threads returned, %zu called thread_exit, %zu called pthread_exit, %zu were "
           "cancelled\n",
           ended[RETURN], ended[THREAD_EXIT], ended[PTHREAD_EXIT], ended[CANCEL]);
    if (!print_counters())
        errx(1, "something is still live");
    puts("nothing is live");
    return 0;
}
