"""The classic GAN and WGAN on small images, and data sets that change as training goes on."""
