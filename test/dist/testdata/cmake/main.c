#include <stdio.h>
#include <throng.h>

int main(void) {
    (void)throng_version();
    puts("linked");
    return 0;
}
