"""SeqGAN for the Hugging Face ecosystem."""
