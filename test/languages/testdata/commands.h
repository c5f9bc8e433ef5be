/* Reads standard input without blocking, on POSIX and on Windows. */
#include <stdbool.h>
#include <stdio.h>

static char command_line[1 << 17];

typedef enum input { INPUT_NONE, INPUT_LINE, INPUT_ENDED } input;

#ifdef _WIN32
#include <windows.h>

/* Windows cannot wait on a pipe, so a thread reads each line. */
static DWORD WINAPI read_line(void *unused) {
    (void)unused;
    return fgets(command_line, sizeof command_line, stdin) ? INPUT_LINE : INPUT_ENDED;
}

static input next_command(int timeout_ms) {
    static HANDLE reader;
    DWORD result = INPUT_NONE;
    reader = reader ? reader : CreateThread(NULL, 0, read_line, NULL, 0, NULL);
    if (WaitForSingleObject(reader, (DWORD)timeout_ms) == WAIT_OBJECT_0) {
        GetExitCodeThread(reader, &result);
        CloseHandle(reader);
        reader = NULL;
    }
    return (input)result;
}
#else
#include <poll.h>

static input next_command(int timeout_ms) {
    struct pollfd commands = {.fd = 0, .events = POLLIN};
    if (poll(&commands, 1, timeout_ms) <= 0) {
        return INPUT_NONE;
    }
    setvbuf(stdin, NULL, _IONBF, 0);
    return fgets(command_line, sizeof command_line, stdin) ? INPUT_LINE : INPUT_ENDED;
}
#endif
