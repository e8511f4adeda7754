// Uses each shape of function in the bindings of a small pairing curve named lib.
package main

import "example/lib"

func expect(fact bool) {
	if !fact {
		panic("wrong")
	}
}

func must[T any](value T, err error) T {
	expect(err == nil)
	return value
}

func failure[T any](_ T, err error) error {
	return err
}

func main() {
	two, three := lib.ScalarFromU64(2), lib.ScalarFromU64(3)
	p, q := lib.PointGenerator(), lib.G2Generator()
	expect(two.Mul(three).Equal(lib.ScalarReduce([]byte{0, 6})))
	expect(two.Select(three, true).Equal(three))
	expect(p.Mul(two).Equal(p.Add(p)))
	expect(must(lib.PointDecode(p.Encode(true))).Equal(p))
	expect(len(lib.PointIdentity().Encode(false)) == 1)
	expect(failure(lib.PointDecode(nil)) == lib.ErrInvalid)
	expect(failure(lib.FeFromBytes(make([]byte, lib.FeBytes+1))) == lib.ErrLength)
	x, y, err := p.ToAffine()
	expect(err == nil && must(lib.PointFromAffine(x, y)).Equal(p))
	expect(lib.ScalarBatchInv([]lib.Scalar{*two, *three})[1].Equal(three.Inv()))
	expect(len(lib.ScalarBatchInv(nil)) == 0)
	expect(must(lib.PointMSMVartime([]lib.Scalar{*two, *three}, []lib.Point{*p, *p.Neg()})).Equal(p.Neg()))
	expect(failure(lib.PointMSMVartime([]lib.Scalar{*two}, nil)) == lib.ErrLength)

	e := lib.Pairing(p, q)
	expect(!e.Equal(lib.GtOne()) && must(lib.GtFromBytes(e.ToBytes())).Equal(e))
	expect(must(lib.PairingCheck([]lib.Point{*p, *p.Neg()}, []lib.G2{*q, *q})))
	product := must(lib.PairingProductLines([]lib.Point{*p, *p}, []lib.G2{*q}, []lib.G2Lines{*q.Precompute()}))
	expect(product.Equal(e.Pow(two)))

	key, digest := must(lib.PublicKey(three.ToBytes())), []byte("digest")
	signature := must(lib.ECDSASign(three.ToBytes(), digest))
	expect(lib.ECDSAVerify(signature, key, digest) && !lib.ECDSAVerify(signature[1:], key, digest))
	expect(lib.Backend() != "")
}
