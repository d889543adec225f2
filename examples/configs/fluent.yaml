# For `sample --candidates`: a pretrained discriminator, and a generator that stays closer to its corpus.
# docs/results.md gives the gain in fluency and its price in BLEU.
discriminator_model: sentence-transformers/all-MiniLM-L6-v2
dropout: 0.25
num_train_epochs: 16
keep: last
adversarial_steps: 0
