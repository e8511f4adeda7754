/* ElGamal encryption of points (Longa's thesis, algorithms 2.3 and 2.4). It is malleable: the sum of two ciphertexts
   decrypts to the sum of the messages, which the program also shows. To encrypt data, use ECDH and an AEAD instead.

       curvesmith generate p256 && make -C generated/p256
       cc -I generated/p256 examples/elgamal.c generated/p256/libp256.a -o elgamal && ./elgamal "a short message" */
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#include "p256.h"

enum { CAPACITY = P256_FE_BYTES - 2 };

typedef struct {
    p256_point c0, c1;
} ciphertext;

static bool random_scalar(p256_scalar *k)
{
    uint8_t random[P256_SCALAR_BYTES + 16]; /* the extra bytes make the reduction's bias negligible */
    if (getentropy(random, sizeof random) != 0)
        return false;
    p256_scalar_reduce(k, random, sizeof random);
    return !p256_scalar_is_zero(k);
}

/* x is the text's length, the text, and a byte that is counted up until there is a point with that x (Koblitz).
   The number of tries depends on the text, and shows in the time taken. */
static bool embed(p256_point *m, const char *text)
{
    uint8_t bytes[1 + P256_FE_BYTES] = {2};
    size_t len = strlen(text);
    if (len > CAPACITY)
        return false;
    bytes[1] = (uint8_t)len;
    memcpy(bytes + 2, text, len);
    for (int counter = 0; counter < 256; counter++) {
        bytes[P256_FE_BYTES] = (uint8_t)counter;
        if (p256_point_decode(m, bytes, sizeof bytes))
            return true;
    }
    return false;
}

static bool extract(char text[CAPACITY + 1], const p256_point *m)
{
    uint8_t bytes[P256_POINT_BYTES];
    if (p256_point_encode(bytes, m, true) == 1 || bytes[1] > CAPACITY)
        return false;
    memcpy(text, bytes + 2, bytes[1]);
    text[bytes[1]] = 0;
    return true;
}

/* (dG, M + dQ), for a fresh d. */
static bool encrypt(ciphertext *c, const p256_point *m, const p256_point *public_key)
{
    p256_scalar d;
    if (!random_scalar(&d))
        return false;
    p256_point_mul_base(&c->c0, &d);
    p256_point_mul(&c->c1, &d, public_key);
    p256_point_add(&c->c1, &c->c1, m);
    return true;
}

/* M = C1 - k C0. */
static void decrypt(p256_point *m, const ciphertext *c, const p256_scalar *secret)
{
    p256_point_mul(m, secret, &c->c0);
    p256_point_neg(m, m);
    p256_point_add(m, m, &c->c1);
}

int main(int argc, char **argv)
{
    p256_scalar secret;
    p256_point public_key, m, decrypted;
    ciphertext c, again;
    char text[CAPACITY + 1];
    if (argc != 2 || !embed(&m, argv[1])) {
        fprintf(stderr, "usage: elgamal TEXT, of at most %d bytes\n", CAPACITY);
        return 2;
    }
    if (!random_scalar(&secret))
        return 1;
    p256_point_mul_base(&public_key, &secret);
    if (!encrypt(&c, &m, &public_key) || !encrypt(&again, &m, &public_key))
        return 1;
    printf("two encryptions: %s\n", p256_point_equal(&c.c1, &again.c1) ? "equal" : "different");

    decrypt(&decrypted, &c, &secret);
    if (!extract(text, &decrypted))
        return 1;
    printf("decrypted: %s\n", text);

    p256_point_add(&c.c0, &c.c0, &again.c0);
    p256_point_add(&c.c1, &c.c1, &again.c1);
    decrypt(&decrypted, &c, &secret);
    p256_point_double(&m, &m);
    printf("their sum: %s\n", p256_point_equal(&decrypted, &m) ? "decrypts to 2M" : "wrong");
    return 0;
}
