// Holds a file open as an editor might, shutting every other program out, until its input ends.
#include <stdio.h>
#include <windows.h>

int wmain(int count, wchar_t **arguments) {
  if (count != 2) return 2;
  while (CreateFileW(arguments[1], GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL) == INVALID_HANDLE_VALUE) Sleep(10);
  puts("held");
  fflush(stdout);
  getchar();
  return 0;
}
