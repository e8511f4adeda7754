/* The verifier's side of Groth16: a multi-scalar multiplication over the public inputs, then one product of pairings,
   with the lines of the key's G2 points worked out beforehand. There is no circuit here: the proof is simulated
   from the set-up's secrets, which a real set-up destroys.

       curvesmith generate alt_bn128 && make -C generated/alt_bn128
       cc -I generated/alt_bn128 examples/groth16.c generated/alt_bn128/libalt_bn128.a -o groth16 && ./groth16 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "alt_bn128.h"

enum { INPUTS = 4 };

typedef struct {
    alt_bn128_gt alpha_beta;      /* e(alpha, beta) */
    alt_bn128_g2_lines lines[2];  /* of -gamma and -delta */
    alt_bn128_point base, weights[INPUTS];
} verifying_key;

typedef struct {
    alt_bn128_point a, c;
    alt_bn128_g2 b;
} proof;

/* Is e(A, B) = e(alpha, beta) e(L, gamma) e(C, delta), where L = base + the sum of inputs[i] weights[i]? */
static bool verify(const verifying_key *key, const alt_bn128_scalar *inputs, const proof *given)
{
    alt_bn128_point points[3] = {given->a, key->base, given->c}, sum;
    alt_bn128_gt product;
    alt_bn128_point_msm_vartime(&sum, inputs, key->weights, INPUTS);
    alt_bn128_point_add(&points[1], &points[1], &sum);
    alt_bn128_pairing_product_lines(&product, points, &given->b, 1, key->lines, 2);
    return alt_bn128_gt_equal(&product, &key->alpha_beta);
}

static alt_bn128_scalar random_scalar(void)
{
    uint8_t bytes[ALT_BN128_SCALAR_BYTES + 16];
    alt_bn128_scalar k;
    if (getentropy(bytes, sizeof bytes) != 0)
        exit(1);
    alt_bn128_scalar_reduce(&k, bytes, sizeof bytes);
    return k;
}

/* total = total - x * y */
static void subtract_product(alt_bn128_scalar *total, alt_bn128_scalar x, alt_bn128_scalar y)
{
    alt_bn128_scalar_mul(&x, &x, &y);
    alt_bn128_scalar_sub(total, total, &x);
}

/* Makes a key and a proof for these inputs, by solving ab = alpha beta + l gamma + c delta for c. */
static void simulate(verifying_key *key, proof *made, const alt_bn128_scalar *inputs)
{
    alt_bn128_scalar alpha = random_scalar(), beta = random_scalar(), gamma = random_scalar(), delta = random_scalar();
    alt_bn128_scalar a = random_scalar(), b = random_scalar(), base = random_scalar(), c;
    alt_bn128_point p;
    alt_bn128_g2 q;

    alt_bn128_point_mul_base(&p, &alpha);
    alt_bn128_g2_mul_base(&q, &beta);
    alt_bn128_pairing(&key->alpha_beta, &p, &q);
    for (int i = 0; i < 2; i++) {
        alt_bn128_g2_mul_base(&q, i == 0 ? &gamma : &delta);
        alt_bn128_g2_neg(&q, &q);
        alt_bn128_g2_precompute(&key->lines[i], &q);
    }
    alt_bn128_point_mul_base(&key->base, &base);

    alt_bn128_scalar_mul(&c, &a, &b);
    subtract_product(&c, alpha, beta);
    subtract_product(&c, base, gamma);
    for (int i = 0; i < INPUTS; i++) {
        alt_bn128_scalar weight = random_scalar();
        alt_bn128_point_mul_base(&key->weights[i], &weight);
        alt_bn128_scalar_mul(&weight, &weight, &inputs[i]);
        subtract_product(&c, weight, gamma);
    }
    alt_bn128_scalar_inv(&delta, &delta);
    alt_bn128_scalar_mul(&c, &c, &delta);
    alt_bn128_point_mul_base(&made->a, &a);
    alt_bn128_g2_mul_base(&made->b, &b);
    alt_bn128_point_mul_base(&made->c, &c);
}

int main(void)
{
    static verifying_key key;
    alt_bn128_scalar inputs[INPUTS];
    proof made;
    for (int i = 0; i < INPUTS; i++)
        alt_bn128_scalar_from_u64(&inputs[i], 10u + (unsigned)i);
    simulate(&key, &made, inputs);

    bool right = verify(&key, inputs, &made);
    printf("the inputs that were proved: %s\n", right ? "accepted" : "refused");
    alt_bn128_scalar_from_u64(&inputs[0], 11);
    bool wrong = verify(&key, inputs, &made);
    printf("other inputs: %s\n", wrong ? "accepted" : "refused");
    return !right || wrong;
}
