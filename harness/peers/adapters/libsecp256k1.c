/* The adapter for libsecp256k1, through its public interface. The crate that carries it renames every symbol. */
#include <stdlib.h>

#include "prelude.h"
#include "secp256k1_ecdh.h"
#include "secp256k1_preallocated.h"

#define S(name) rustsecp256k1_v0_14_##name

static S(context) *context;

static int setup(void)
{
    void *memory = malloc(S(context_preallocated_size)(SECP256K1_CONTEXT_NONE));
    context = S(context_preallocated_create)(memory, SECP256K1_CONTEXT_NONE);
    return BENCH_READY;
}

#define HAS_SCALAR
typedef struct { uint8_t bytes[32]; } scalar;
static bool scalar_read(scalar *r, const uint8_t *bytes) { return memcpy(r->bytes, bytes, 32); }

#define HAS_POINT
typedef S(pubkey) point;
typedef struct { point key; uint8_t bytes[64]; bool is_bytes; } affine; /* ECDH gives bytes, and the rest a key */

static bool point_read(point *r, const uint8_t *bytes)
{
    uint8_t encoded[65] = {4};
    memcpy(encoded + 1, bytes, 64);
    return S(ec_pubkey_parse)(context, r, encoded, 65);
}

static size_t encode(uint8_t *out, const point *key)
{
    size_t length = 65;
    S(ec_pubkey_serialize)(context, out, &length, key, SECP256K1_EC_UNCOMPRESSED);
    return length;
}

static void affine_write(uint8_t *out, const affine *a)
{
    uint8_t encoded[65];
    memcpy(out, a->is_bytes ? a->bytes : (encode(encoded, &a->key), encoded + 1), 64);
}

/* Stands in for ECDH's hash, so that none is timed. */
static int copy_coordinates(unsigned char *out, const unsigned char *x, const unsigned char *y, void *data)
{
    (void)data;
    memcpy(out, x, 32);
    memcpy(out + 32, y, 32);
    return 1;
}

#define POINT_MUL(r, k, p) \
    ((r)->is_bytes = true, ok = S(ecdh)(context, (r)->bytes, p, (k)->bytes, copy_coordinates, NULL))
#define POINT_MUL_VARTIME(r, k, p) \
    ((r)->is_bytes = false, (r)->key = *(p), ok = S(ec_pubkey_tweak_mul)(context, &(r)->key, (k)->bytes))
#define POINT_MUL_BASE(r, k) ((r)->is_bytes = false, ok = S(ec_pubkey_create)(context, &(r)->key, (k)->bytes))

static point key;
static S(ecdsa_signature) parsed;

static bool verify(const uint8_t *signature, const uint8_t *encoded, size_t length, const uint8_t *digest)
{
    if (!S(ec_pubkey_parse)(context, &key, encoded, length) ||
        !S(ecdsa_signature_parse_compact)(context, &parsed, signature))
        return false;
    S(ecdsa_signature_normalize)(context, &parsed, &parsed); /* it takes only the lower of s and r - s */
    return S(ecdsa_verify)(context, &parsed, digest, &key);
}

#define PUBLIC_KEY(out, secret) (S(ec_pubkey_create)(context, &key, secret) ? encode(out, &key) : 0)
#define ECDH(out, secret, peer, length)                  \
    (S(ec_pubkey_parse)(context, &key, peer, length) && \
     S(ecdh)(context, out, &key, secret, copy_coordinates, NULL) ? 32 : 0)
#define ECDSA_SIGN(out, secret, digest)                             \
    (S(ecdsa_sign)(context, &parsed, digest, secret, NULL, NULL) && \
     S(ecdsa_signature_serialize_compact)(context, out, &parsed) ? 64 : 0)
#define ECDSA_VERIFY verify

#include "operations.h"
