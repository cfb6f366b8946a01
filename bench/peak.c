/* `peak REPORT PROGRAM [ARGUMENT]...` runs the program and writes its peak resident memory, in KiB, to REPORT.
 * Linux counts a process's memory from before its exec too, so the parent has to be as small as this. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    pid_t child = argc > 2 ? fork() : -1;
    if (child == 0) execv(argv[2], argv + 2);

    int status;
    struct rusage usage;
    FILE *report;
    if (child <= 0 || wait4(child, &status, 0, &usage) < 0 || !(report = fopen(argv[1], "w"))) {
        perror("peak");
        return 1;
    }
    fprintf(report, "%ld", usage.ru_maxrss);
    return fclose(report) != 0 || status != 0;
}
