/* The yardstick for a durable hook: `floor LOG < EVENT` appends the event under a lock, and syncs it. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

static char event[1 << 20];

int main(int argc, char **argv) {
    ssize_t size = 0, got;
    while ((got = read(STDIN_FILENO, event + size, sizeof event - size)) > 0) size += got;

    int log = argc == 2 && got == 0 ? open(argv[1], O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
    if (log < 0 || flock(log, LOCK_EX) || write(log, event, size) != size || fdatasync(log)) {
        perror("floor");
        return 1;
    }
    return 0;
}
