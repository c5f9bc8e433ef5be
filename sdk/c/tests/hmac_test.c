/* Holds the HMAC of the libraries that link no libsodium to libsodium's. */
#include <sodium.h>

#include "cell/hmac.c"
#include "cell_check.h"

int main(void) {
    uint8_t bytes[400], ours[HMAC_SIZE], theirs[HMAC_SIZE];
    uint64_t seed = 1;
    for (size_t size = 0; size <= 200; size++) {
        for (size_t i = 0; i < sizeof bytes; i++) {
            bytes[i] = (uint8_t)random_below(&seed, 256);
        }
        throng_bytes secret = wire_bytes(bytes, random_below(&seed, 200)), message = wire_bytes(bytes + 200, size);
        hmac_key key = hmac_key_of(secret);
        hmac_sign(&key, message, ours);
        crypto_auth_hmacsha256_state state;
        crypto_auth_hmacsha256_init(&state, secret.data, secret.size);
        crypto_auth_hmacsha256_update(&state, message.data, message.size);
        crypto_auth_hmacsha256_final(&state, theirs);
        EXPECT(hmac_equal(ours, wire_bytes(theirs, HMAC_SIZE)));
        theirs[size % HMAC_SIZE]++;
        EXPECT(!hmac_equal(ours, wire_bytes(theirs, HMAC_SIZE)));
    }
    return 0;
}
