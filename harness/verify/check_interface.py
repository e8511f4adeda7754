"""The header's constants, against what the spec calls for."""

from curvesmith.harness.verify.trial import Checks, Subject, Trial


def checks(subject: Subject) -> Checks:
    yield "header constants", _constants


def _constants(trial: Trial) -> None:
    model = trial.subject.model
    group = model.group
    features = {
        "CURVE": group,
        "CURVEPOINT": group and group.cofactor > 1,
        "ECDH": group,
        "ECDSA": model.has_ecdsa,
        "XDH": model.xdh,
        "EDDSA": model.eddsa,
    }
    want = {f"HAS_{feature}": 1 if present else None for feature, present in features.items()}
    want["FE_BYTES"] = model.field.size
    if group:
        want |= {"SCALAR_BYTES": group.scalars.size, "POINT_BYTES": len(group.encoding.encode(group.generator, False))}
    if model.xdh:
        want["XDH_BYTES"] = model.xdh.size
    if model.eddsa:
        size = model.eddsa.size
        want |= {"EDDSA_SECRET_BYTES": size, "EDDSA_PUBLIC_BYTES": size, "EDDSA_SIGNATURE_BYTES": 2 * size}
    for macro, value in want.items():
        trial.expect("the header", [macro], [trial.constant(macro)], [value])
