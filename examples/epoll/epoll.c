/* An event loop that learns of each thread's end from a descriptor, and never blocks in a join. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <threadshim.h>
#include <unistd.h>

enum { JOBS = 4 };

struct job {
    size_t divisor;
    thread_handle thread;
    int fd;
};

static void *divide(void *arg) {
    struct job *job = arg;
    if (job->divisor == 0)
        thread_fail("division by zero");
    return (void *)(60 / job->divisor);
}

static void start(struct job *job, int loop) {
    if (thread_create(&job->thread, NULL, divide, job) || thread_open_fd(job->thread, &job->fd))
        errx(1, "%s", thread_last_error());
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = job};
    if (epoll_ctl(loop, EPOLL_CTL_ADD, job->fd, &event) != 0)
        err(1, "epoll_ctl");
}

static void finish(struct job *job, int loop) {
    epoll_ctl(loop, EPOLL_CTL_DEL, job->fd, NULL);
    close(job->fd);
    void *quotient;
    if (thread_join(job->thread, &quotient) == 0)
        printf("60 / %zu = %zu\n", job->divisor, (size_t)quotient);
    else
        printf("60 / %zu failed: %s\n", job->divisor, thread_last_error());
}

int main(void) {
    int loop = epoll_create1(EPOLL_CLOEXEC);
    if (loop < 0)
        err(1, "epoll_create1");
    struct job jobs[JOBS];
    for (size_t i = 0; i < JOBS; i++) {
        jobs[i].divisor = i;
        start(&jobs[i], loop);
    }

    for (int running = JOBS; running > 0;) {
        struct epoll_event event;
        if (epoll_wait(loop, &event, 1, -1) == 1) {
            finish(event.data.ptr, loop);
            running--;
        } else if (errno != EINTR) {
            err(1, "epoll_wait");
        }
    }
    return close(loop);
}
