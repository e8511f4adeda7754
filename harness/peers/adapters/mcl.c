/* The adapter for mcl, which runs in variable time. The command line gives CURVE, MCL_FP_BIT and MCL_FR_BIT. */
#include <mcl/bn.h>

#include "prelude.h"

static int setup(void) { return mclBn_init(CURVE, MCLBN_COMPILED_TIME_VAR) == 0 ? BENCH_READY : BENCH_REFUSED; }

static bool read_many(mclBnFp *r, const uint8_t *bytes, size_t count)
{
    bool done = true;
    for (size_t i = 0; i < count; i++)
        done &= mclBnFp_setBigEndianMod(&r[i], bytes + i * FE_BYTES, FE_BYTES) == 0;
    return done;
}

static void write_many(uint8_t *out, const mclBnFp *a, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t little[64] = {0};
        mclBnFp_getLittleEndian(little, sizeof little, &a[i]);
        reverse(out + i * FE_BYTES, little, FE_BYTES);
    }
}

#define HAS_FE
typedef mclBnFp fe;
#define fe_read(r, bytes) read_many(r, bytes, 1)
#define fe_write(out, a) write_many(out, a, 1)
#define FE_MUL mclBnFp_mul
#define FE_SQR mclBnFp_sqr
#define FE_ADD mclBnFp_add
#define FE_INV mclBnFp_inv
#define FE_SQRT(r, a) (mclBnFp_squareRoot(r, a) == 0)

#define HAS_SCALAR
typedef mclBnFr scalar;
#define scalar_read(r, bytes) (mclBnFr_setBigEndianMod(r, bytes, SCALAR_BYTES) == 0)
#define SCALAR_ADD mclBnFr_add
#define SCALAR_MUL mclBnFr_mul
#define SCALAR_INV mclBnFr_inv

static void scalar_write(uint8_t *out, const scalar *a)
{
    uint8_t little[64] = {0};
    mclBnFr_getLittleEndian(little, sizeof little, a);
    reverse(out, little, SCALAR_BYTES);
}

#define HAS_POINT
typedef mclBnG1 point;
typedef mclBnG1 affine;
#define point_read(r, bytes) (mclBnFp_setInt32(&(r)->z, 1), read_many((fe *)(r), bytes, 2))
#define affine_write(out, a) write_many(out, (fe *)(a), 2)
#define TO_AFFINE mclBnG1_normalize
#define POINT_DOUBLE mclBnG1_dbl
#define POINT_ADD mclBnG1_add
#define POINT_MUL_VARTIME(r, k, p) (mclBnG1_mul(r, p, k), TO_AFFINE(r, r))
#define POINT_MSM(r, k, p) (mclBnG1_mulVec(r, p, k, POINTS), TO_AFFINE(r, r))

#define HAS_PAIRING
typedef mclBnG2 g2;
typedef mclBnG2 g2_affine;
typedef mclBnGT gt;
#define g2_read(r, bytes) (mclBnFp_setInt32(&(r)->z.d[0], 1), read_many((fe *)(r), bytes, 4))
#define g2_affine_write(out, a) write_many(out, (fe *)(a), 4)
#define gt_read(r, bytes) read_many((r)->d, bytes, 12)
#define gt_write(out, a) write_many(out, (a)->d, 12)
#define G2_MUL_VARTIME(r, k, q) (mclBnG2_mul(r, q, k), mclBnG2_normalize(r, r))
#define PAIRING mclBn_pairing
#define GT_MUL mclBnGT_mul
#define GT_POW(r, k, a) mclBnGT_pow(r, a, k)

#include "operations.h"
