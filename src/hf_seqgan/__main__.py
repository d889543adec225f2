"""`python -m hf_seqgan`, which `accelerate launch -m` needs."""

import sys

from hf_seqgan.cli.main import main

sys.exit(main())
