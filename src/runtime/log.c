#include "src/runtime/log.h"

#include "src/runtime/ranks.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *gs_destination_path(const gs_destination *destination) {
    char *path = NULL;
    size_t length = 0;
    FILE *out = destination->pattern ? open_memstream(&path, &length) : NULL;
    if (!out)
        return NULL;
    if (destination->folder)
        fprintf(out, "%s/", destination->folder);
    for (const char *c = destination->pattern; *c; c++) {
        if (c[0] == '%' && c[1] && strchr("pPrR", c[1]))
            fprintf(out, "%ld", strchr("pP", *++c) ? (long)getpid() : (long)gs_job_ranks()->rank);
        else
            fputc(*c, out);
    }
    fclose(out);
    return path;
}

/* No descriptor stays open between writes: the program may close or count them. */
bool gs_write_text(const char *path, const char *text, bool append) {
    /* Opening these by name would empty the file that the program's own output goes to. */
    int shared = !path || strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO
                 : strcmp(path, "/dev/stdout") == 0        ? STDOUT_FILENO
                                                           : -1;
    int file = shared >= 0 ? shared
                           : open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (append ? O_APPEND : O_TRUNC), 0666);
    if (file < 0)
        return false;
    size_t left = strlen(text);
    while (left > 0) {
        ssize_t written = write(file, text, left);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            break;
        text += written;
        left -= (size_t)written;
    }
    if (shared < 0)
        close(file);
    return left == 0;
}

/* The line, to be freed. It stays one line whatever the user's text in it holds. */
static char *format_line(bool is_trace, const char *format, va_list arguments) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    locale_t programs = uselocale(plain);
    char *message = NULL;
    int length = vasprintf(&message, format, arguments);
    uselocale(programs);
    freelocale(plain);
    if (length < 0)
        return NULL;
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    char *line = NULL;
    char rank[32] = "";
    if (gs_job_ranks()->count > 1)
        snprintf(rank, sizeof rank, is_trace ? " rank=%d" : " (rank %d)", gs_job_ranks()->rank);
    length = asprintf(&line, "gpushim: %s%s\n", message, rank);
    free(message);
    return length < 0 ? NULL : line;
}

void gs_log(gs_log_level level, const char *format, ...) {
    static atomic_bool file_failed;
    if ((int)level > gs_options.log)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *line = format_line(level == GS_LOG_TRACE, format, arguments);
    va_end(arguments);
    if (!line)
        return;
    char *path = gs_destination_path(&gs_options.log_file);
    if (!gs_write_text(path, line, true) && path) {
        if (!atomic_exchange(&file_failed, true))
            dprintf(STDERR_FILENO, "gpushim: cannot write GPUSHIM_LOG_FILE %s: %m; logging to stderr\n",
                    path);
        gs_write_text(NULL, line, true);
    }
    free(path);
    free(line);
}

void gs_fatal(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = format_line(false, format, arguments);
    va_end(arguments);
    gs_write_text(NULL, line ? line : format, true);
    _exit(status);
}
