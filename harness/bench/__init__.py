"""Times generated libraries, and other libraries beside them, in core cycles. `session.bench` is the way in."""
