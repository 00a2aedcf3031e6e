"""Start the shared servers and leave them running, so that test runs need not wait for them."""

from harness.lab import SHARED, Lab

Lab().servers(*SHARED)
