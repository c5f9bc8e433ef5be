#include <stdio.h>
#include <throng/cell.h>
#include <throng/client.h>

int main(void) {
    printf("linked: %s\n", throng_result_text((throng_result)0));
    return 0;
}
