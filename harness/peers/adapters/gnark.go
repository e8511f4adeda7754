// The adapter for gnark-crypto. The recipe builds it once for each curve, with that curve's import path.
//
// The loops are on this side of cgo, so a batch pays for one crossing, not one for each call.
package main

// #include "adapter.h"
import "C"

import (
	"math/big"
	"runtime"
	"unsafe"

	curve "github.com/consensys/gnark-crypto/ecc/bn254"
	"github.com/consensys/gnark-crypto/ecc/bn254/fp"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
)

var (
	in          *C.bench_inputs
	elements    [C.ELEMENTS]fp.Element
	residues    [C.ELEMENTS]fr.Element
	scalars     [C.SCALARS]big.Int
	points      [C.POINTS]curve.G1Affine
	g2Points    [C.ELEMENTS]curve.G2Affine
	values      [C.ELEMENTS]curve.GT
	x           fp.Element
	s           fr.Element
	sum, addend curve.G1Jac
	g1          curve.G1Affine
	g2          curve.G2Affine
	gt          curve.GT
)

func row(column *C.column, i int) []byte {
	width := int(column.width)
	return unsafe.Slice((*byte)(column.bytes), width*int(column.rows))[i*width : (i+1)*width]
}

func read(bytes []byte, parts ...*fp.Element) {
	for i, part := range parts {
		part.SetBytes(bytes[i*fp.Bytes : (i+1)*fp.Bytes])
	}
}

func write(parts ...*fp.Element) (bytes []byte) {
	for _, part := range parts {
		bytes = append(bytes, part.Marshal()...)
	}
	return
}

func coefficients(a *curve.GT) []*fp.Element {
	return []*fp.Element{
		&a.C0.B0.A0, &a.C0.B0.A1, &a.C0.B1.A0, &a.C0.B1.A1, &a.C0.B2.A0, &a.C0.B2.A1,
		&a.C1.B0.A0, &a.C1.B0.A1, &a.C1.B1.A0, &a.C1.B1.A1, &a.C1.B2.A0, &a.C1.B2.A1,
	}
}

func showElement() []byte { return write(&x) }
func showSquare() []byte  { return write(new(fp.Element).Square(&x)) }
func showScalar() []byte  { return s.Marshal() }
func showG1() []byte      { return write(&g1.X, &g1.Y) }
func showG2() []byte      { return write(&g2.X.A0, &g2.X.A1, &g2.Y.A0, &g2.Y.A1) }
func showGT() []byte      { return write(coefficients(&gt)...) }
func showSum() []byte     { g1.FromJacobian(&sum); return showG1() }

// The same work on the same cases as in operations.h. Each loop is written out, so that no call goes through a closure.
var operations = []struct {
	name   string
	result func() []byte
	run    func(i, end uint)
}{
	{"fe_mul_latency", showElement, func(i, end uint) {
		for ; i < end; i++ {
			x.Mul(&x, &elements[1])
		}
	}},
	{"fe_mul", showElement, func(i, end uint) {
		for ; i < end; i++ {
			x.Mul(&elements[i%C.ELEMENTS], &elements[1])
		}
	}},
	{"fe_sqr_latency", showElement, func(i, end uint) {
		for ; i < end; i++ {
			x.Square(&x)
		}
	}},
	{"fe_sqr", showElement, func(i, end uint) {
		for ; i < end; i++ {
			x.Square(&elements[i%C.ELEMENTS])
		}
	}},
	{"fe_add", showElement, func(i, end uint) {
		for ; i < end; i++ {
			x.Add(&x, &elements[1])
		}
	}},
	{"fe_inv", showElement, func(i, end uint) {
		for ; i < end; i++ {
			x.Inverse(x.Add(&x, &elements[1]))
		}
	}},
	{"fe_sqrt", showSquare, func(i, end uint) {
		for ; i < end; i++ {
			x.Sqrt(&elements[i%C.ELEMENTS])
		}
	}},
	{"scalar_mul", showScalar, func(i, end uint) {
		for ; i < end; i++ {
			s.Mul(&s, &residues[1])
		}
	}},
	{"scalar_inv", showScalar, func(i, end uint) {
		for ; i < end; i++ {
			s.Inverse(s.Add(&s, &residues[1]))
		}
	}},
	{"point_double", showSum, func(i, end uint) {
		for ; i < end; i++ {
			sum.DoubleAssign()
		}
	}},
	{"point_add", showSum, func(i, end uint) {
		for ; i < end; i++ {
			sum.AddAssign(&addend)
		}
	}},
	{"point_mul_vartime", showG1, func(i, end uint) {
		for ; i < end; i++ {
			g1.ScalarMultiplication(&points[i%C.POINTS], &scalars[i%C.SCALARS])
		}
	}},
	{"g2_mul_vartime", showG2, func(i, end uint) {
		for ; i < end; i++ {
			g2.ScalarMultiplication(&g2Points[i%C.ELEMENTS], &scalars[i%C.SCALARS])
		}
	}},
	{"pairing", showGT, func(i, end uint) {
		for ; i < end; i++ {
			gt, _ = curve.Pair(points[i%C.POINTS:][:1], g2Points[i%C.ELEMENTS:][:1])
		}
	}},
	{"gt_mul", showGT, func(i, end uint) {
		for ; i < end; i++ {
			gt.Mul(&gt, &values[1])
		}
	}},
	{"gt_pow", showGT, func(i, end uint) {
		for ; i < end; i++ {
			gt.ExpGLV(values[i%C.ELEMENTS], &scalars[i%C.SCALARS])
		}
	}},
}

//export bench_setup
func bench_setup(inputs *C.bench_inputs) C.int {
	runtime.GOMAXPROCS(1)
	in = inputs
	for i := range int(in.elements.rows) {
		read(row(&in.elements, i), &elements[i])
	}
	for i := range int(in.scalars.rows) {
		scalars[i].SetBytes(row(&in.scalars, i))
	}
	for i := range residues {
		residues[i].SetBigInt(&scalars[i])
	}
	for i := range int(in.points.rows) {
		read(row(&in.points, i), &points[i].X, &points[i].Y)
	}
	for i := range int(in.g2_points.rows) {
		q := &g2Points[i]
		read(row(&in.g2_points, i), &q.X.A0, &q.X.A1, &q.Y.A0, &q.Y.A1)
	}
	return C.BENCH_READY
}

//export bench_reset
func bench_reset() {
	x, s = elements[0], residues[0]
	sum.FromAffine(&points[0]).DoubleAssign()
	addend.FromAffine(&points[1]).DoubleAssign()
	for i := range int(in.pairing.rows) {
		read(row(&in.pairing, i), coefficients(&values[i])...)
	}
	gt = values[0]
}

//export bench_version
func bench_version() *C.char { return C.CString("") }

//export bench_find
func bench_find(name *C.char) C.int {
	for i, operation := range operations {
		if operation.name == C.GoString(name) {
			return C.int(i)
		}
	}
	return -1
}

//export bench_run
func bench_run(operation C.int, first, calls C.size_t) {
	operations[operation].run(uint(first), uint(first+calls))
}

//export bench_result
func bench_result(operation C.int, out *C.uint8_t) C.size_t {
	return C.size_t(copy(unsafe.Slice((*byte)(out), C.MAX_RESULT), operations[operation].result()))
}

func main() {}
