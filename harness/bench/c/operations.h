/* The timed loops, written once so that every library does the same work on the same cases.
 *
 * An adapter includes prelude.h, defines a macro for each operation that its library has, and includes this file.
 * With a family of operations it gives the types and the untimed conversions; each `read` says whether it could:
 *
 *   HAS_FE      fe                 fe_read(fe *, bytes)          fe_write(bytes, fe *)
 *   HAS_SCALAR  scalar             scalar_read(scalar *, bytes)  scalar_write(bytes, scalar *), with SCALAR_MUL
 *   HAS_POINT   point, affine      point_read(point *, bytes)    affine_write(bytes, affine *)
 *   HAS_PAIRING g2, g2_affine, gt  g2_read, g2_affine_write      gt_read, gt_write
 *
 * It also defines `int setup(void)`, which runs before the conversions, and may define VERSION and EXTRA_OPERATIONS.
 */
#ifndef VERSION
#define VERSION ""
#endif

/* Code meant for secrets also serves where a library has nothing faster for public scalars. */
#if defined POINT_MUL && !defined POINT_MUL_VARTIME
#define POINT_MUL_VARTIME POINT_MUL
#endif
#if defined POINT_MUL_BASE && !defined POINT_MUL_BASE_VARTIME
#define POINT_MUL_BASE_VARTIME POINT_MUL_BASE
#endif
#if defined G2_MUL && !defined G2_MUL_VARTIME
#define G2_MUL_VARTIME G2_MUL
#endif

#define ALIGNED __attribute__((aligned(64)))

#ifdef HAS_FE
static fe elements[ELEMENTS] ALIGNED, x ALIGNED;
static size_t show_fe(uint8_t *out) { return fe_write(out, &x), FE_BYTES; }
OPERATION(fe_mul_latency, show_fe, FE_MUL(&x, &x, &elements[1]))
OPERATION(fe_mul, show_fe, FE_MUL(&x, &elements[i % ELEMENTS], &elements[1]))
OPERATION(fe_sqr_latency, show_fe, FE_SQR(&x, &x))
OPERATION(fe_sqr, show_fe, FE_SQR(&x, &elements[i % ELEMENTS]))
OPERATION(fe_add, show_fe, FE_ADD(&x, &x, &elements[1]))
#ifdef FE_INV
OPERATION(fe_inv, show_fe, FE_ADD(&x, &x, &elements[1]); FE_INV(&x, &x)) /* the addition makes each input new */
#endif
#ifdef FE_SQRT
static size_t show_square(uint8_t *out) { FE_SQR(&x, &x); return ok ? show_fe(out) : 0; } /* either root will do */
OPERATION(fe_sqrt, show_square, ok = FE_SQRT(&x, &elements[i % ELEMENTS]))
#endif
#endif

#ifdef HAS_SCALAR
static scalar scalars[SCALARS + POINTS] ALIGNED; /* wraps around, so that POINTS in a row start at any case */
#define K (&scalars[i % SCALARS])
#define L (&scalars[i % SCALARS + 1])
#endif
#ifdef SCALAR_MUL
static scalar s ALIGNED;
static size_t show_scalar(uint8_t *out) { return scalar_write(out, &s), SCALAR_BYTES; }
OPERATION(scalar_mul, show_scalar, SCALAR_MUL(&s, &s, &scalars[1]))
OPERATION(scalar_inv, show_scalar, SCALAR_ADD(&s, &s, &scalars[1]); SCALAR_INV(&s, &s))
#endif

#ifdef HAS_POINT
static point points[POINTS] ALIGNED;
static affine product ALIGNED;
#define P (&points[i % POINTS])
static size_t show_product(uint8_t *out) { return affine_write(out, &product), 2 * FE_BYTES; }
#endif
#ifdef POINT_DOUBLE
static point sum ALIGNED, addend ALIGNED;
static size_t show_sum(uint8_t *out) { TO_AFFINE(&product, &sum); return show_product(out); }
OPERATION(point_double, show_sum, POINT_DOUBLE(&sum, &sum))
OPERATION(point_add, show_sum, POINT_ADD(&sum, &sum, &addend))
#endif
#ifdef POINT_MUL
OPERATION(point_mul, show_product, POINT_MUL(&product, K, P))
#endif
#ifdef POINT_MUL_VARTIME
OPERATION(point_mul_vartime, show_product, POINT_MUL_VARTIME(&product, K, P))
#endif
#ifdef POINT_MUL_BASE
OPERATION(point_mul_base, show_product, POINT_MUL_BASE(&product, K))
OPERATION(point_mul_base_vartime, show_product, POINT_MUL_BASE_VARTIME(&product, K))
#endif
#ifdef POINT_MUL2
OPERATION(point_mul2_vartime, show_product, POINT_MUL2(&product, K, L, P))
#endif
#ifdef POINT_MSM
OPERATION(point_msm_vartime, show_product, POINT_MSM(&product, K, points))
#endif

/* A protocol's macro gives the length of what it wrote, or 0 if it failed. It may use `i`, the case's number. */
static uint8_t output[MAX_RESULT] ALIGNED;
static size_t output_length;
UNUSED static size_t show_output(uint8_t *out) { return memcpy(out, output, output_length), output_length; }
UNUSED static size_t show_verdict(uint8_t *out) { return *out = ok, 1; }
#define SECRET ROW(scalars, i % CASES)
#define SEED ROW(seeds, i)
#define MESSAGE ROW(seeds, i + 1)

#ifdef ECDH
OPERATION(public_key, show_output, output_length = PUBLIC_KEY(output, SECRET))
OPERATION(ecdh, show_output, output_length = ECDH(output, SECRET, ROW(public_key, i + 1), in->public_key.width))
#endif
#ifdef ECDSA_SIGN
OPERATION(ecdsa_sign, show_output, output_length = ECDSA_SIGN(output, SECRET, MESSAGE))
OPERATION(ecdsa_verify, show_verdict,
          ok = ECDSA_VERIFY(ROW(ecdsa_sign, i), ROW(public_key, i), in->public_key.width, MESSAGE))
#endif
#ifdef XDH
OPERATION(xdh_public_key, show_output, output_length = XDH_PUBLIC_KEY(output, SEED))
OPERATION(xdh, show_output, output_length = XDH(output, SEED, ROW(xdh_public_key, i + 1)))
#endif
#ifdef EDDSA_SIGN
OPERATION(eddsa_public_key, show_output, output_length = EDDSA_PUBLIC_KEY(output, SEED))
OPERATION(eddsa_sign, show_output, output_length = EDDSA_SIGN(output, SEED, MESSAGE))
OPERATION(eddsa_verify, show_verdict, ok = EDDSA_VERIFY(ROW(eddsa_sign, i), ROW(eddsa_public_key, i), MESSAGE))
#endif

#ifdef HAS_PAIRING
static g2 g2_points[ELEMENTS] ALIGNED;
static g2_affine g2_product ALIGNED;
static gt values[ELEMENTS] ALIGNED, value ALIGNED;
#define Q (&g2_points[i % ELEMENTS])
static size_t show_g2(uint8_t *out) { return g2_affine_write(out, &g2_product), 4 * FE_BYTES; }
static size_t show_gt(uint8_t *out) { return gt_write(out, &value), 12 * FE_BYTES; }
OPERATION(pairing, show_gt, PAIRING(&value, P, Q))
OPERATION(gt_mul, show_gt, GT_MUL(&value, &value, &values[1]))
#ifdef GT_POW
OPERATION(gt_pow, show_gt, GT_POW(&value, K, &values[i % ELEMENTS]))
#endif
#ifdef G2_MUL
OPERATION(g2_mul, show_g2, G2_MUL(&g2_product, K, Q))
#endif
OPERATION(g2_mul_vartime, show_g2, G2_MUL_VARTIME(&g2_product, K, Q))
#endif

#ifdef EXTRA_OPERATIONS
#include EXTRA_OPERATIONS
#endif

int bench_setup(bench_inputs *inputs)
{
    in = inputs;
    int status = setup();
    if (status != BENCH_READY)
        return status;
    bool taken = true;
#ifdef HAS_FE
    for (size_t i = 0; i < ELEMENTS; i++)
        taken &= fe_read(&elements[i], ROW(elements, i));
#endif
#ifdef HAS_SCALAR
    for (size_t i = 0; in->scalars.rows && i < SCALARS + POINTS; i++)
        taken &= scalar_read(&scalars[i], ROW(scalars, i));
#endif
#ifdef HAS_POINT
    for (size_t i = 0; i < in->points.rows; i++)
        taken &= point_read(&points[i], ROW(points, i));
#endif
#ifdef HAS_PAIRING
    for (size_t i = 0; i < in->g2_points.rows; i++)
        taken &= g2_read(&g2_points[i], ROW(g2_points, i));
#endif
    return taken ? BENCH_READY : BENCH_REFUSED;
}

void bench_reset(void)
{
#ifdef HAS_FE
    x = elements[0];
#endif
#ifdef SCALAR_MUL
    s = scalars[0];
#endif
#ifdef POINT_DOUBLE
    POINT_DOUBLE(&sum, &points[0]); /* so that neither operand of the addition is affine */
    POINT_DOUBLE(&addend, &points[1]);
#endif
#ifdef HAS_PAIRING
    for (size_t i = 0; i < in->pairing.rows; i++)
        ok = gt_read(&values[i], ROW(pairing, i));
    value = values[0];
#endif
}

char *bench_version(void) { return (char *)VERSION; }
void bench_run(int operation, size_t first, size_t calls) { operations[operation].run(first, first + calls); }
size_t bench_result(int operation, uint8_t *out) { return operations[operation].result(out); }

int bench_find(char *name)
{
    for (int i = 0; i < operation_count; i++)
        if (strcmp(operations[i].name, name) == 0)
            return i;
    return -1;
}
