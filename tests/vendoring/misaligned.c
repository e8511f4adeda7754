/* Passes byte buffers at every offset from a word, each ending where its allocation ends, to a library named lib. */
#include "lib.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
    for (size_t offset = 0; offset < 8; offset++) {
        size_t sizes[] = {LIB_SCALAR_BYTES, LIB_POINT_BYTES, LIB_FE_BYTES, 2 * LIB_SCALAR_BYTES, 48};
        uint8_t *at[5];
        for (int i = 0; i < 5; i++)
            at[i] = (uint8_t *)memset(malloc(offset + sizes[i]), 1, offset + sizes[i]) + offset;
        uint8_t *secret = at[0], *pub = at[1], *x = at[2], *sig = at[3], *digest = at[4];
        lib_fe element;
        lib_scalar k;
        lib_point point;
        secret[0] = 0;
        assert(lib_public_key(pub, secret));
        assert(lib_ecdh(x, secret, pub, LIB_POINT_BYTES));
        assert(lib_ecdsa_sign(sig, secret, digest, 48));
        assert(lib_ecdsa_verify(sig, pub, LIB_POINT_BYTES, digest, 48));
        assert(lib_ecdsa_sign(sig, secret, NULL, 0));
        assert(lib_fe_from_bytes(&element, x));
        lib_fe_pow_vartime(&element, &element, digest, 48);
        lib_fe_to_bytes(x, &element);
        lib_scalar_reduce(&k, digest, 48);
        lib_scalar_to_bytes(secret, &k);
        assert(lib_point_decode(&point, pub, LIB_POINT_BYTES));
        assert(lib_point_decode(&point, pub, lib_point_encode(pub, &point, true)));
        for (int i = 0; i < 5; i++)
            free(at[i] - offset);
    }
    return 0;
}
