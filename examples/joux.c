/* Joux's key exchange: three parties agree on a secret with one broadcast each. Like plain Diffie-Hellman, it
   authenticates nobody, and a real program would hash the result into a key.

       curvesmith generate bls12_381 && make -C generated/bls12_381
       cc -I generated/bls12_381 examples/joux.c generated/bls12_381/libbls12_381.a -o joux && ./joux */
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#include "bls12_381.h"

/* What a party broadcasts: its secret times each generator, compressed. */
typedef struct {
    uint8_t g1[BLS12_381_POINT_BYTES], g2[BLS12_381_G2_BYTES];
    size_t g1_len, g2_len;
} message;

static bool start(bls12_381_scalar *secret, message *out)
{
    uint8_t random[BLS12_381_SCALAR_BYTES + 16]; /* the extra bytes make the reduction's bias negligible */
    bls12_381_point p;
    bls12_381_g2 q;
    if (getentropy(random, sizeof random) != 0)
        return false;
    bls12_381_scalar_reduce(secret, random, sizeof random);
    bls12_381_point_mul_base(&p, secret);
    bls12_381_g2_mul_base(&q, secret);
    out->g1_len = bls12_381_point_encode(out->g1, &p, true);
    out->g2_len = bls12_381_g2_encode(out->g2, &q, true);
    return true;
}

/* shared = e(G1, G2)^(abc), as e(a(bG1), cG2). Decoding refuses points outside the subgroups. */
static bool finish(uint8_t *shared, const bls12_381_scalar *secret, const message *first, const message *second)
{
    bls12_381_point p;
    bls12_381_g2 q;
    bls12_381_gt value;
    if (!bls12_381_point_decode(&p, first->g1, first->g1_len) || bls12_381_point_is_identity(&p))
        return false;
    if (!bls12_381_g2_decode(&q, second->g2, second->g2_len) || bls12_381_g2_is_identity(&q))
        return false;
    bls12_381_point_mul(&p, secret, &p);
    bls12_381_pairing(&value, &p, &q);
    bls12_381_gt_to_bytes(shared, &value);
    return true;
}

int main(void)
{
    bls12_381_scalar secrets[3];
    message messages[3];
    uint8_t shared[3][BLS12_381_GT_BYTES];
    for (int i = 0; i < 3; i++)
        if (!start(&secrets[i], &messages[i]))
            return 1;
    for (int i = 0; i < 3; i++) {
        if (!finish(shared[i], &secrets[i], &messages[(i + 1) % 3], &messages[(i + 2) % 3]))
            return 1;
        printf("party %c: ", 'A' + i);
        for (int j = 0; j < 16; j++)
            printf("%02x", shared[i][j]);
        puts("...");
    }
    return memcmp(shared[0], shared[1], sizeof shared[0]) != 0 || memcmp(shared[0], shared[2], sizeof shared[0]) != 0;
}
