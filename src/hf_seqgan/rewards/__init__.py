"""Rewards and the policy loss, as plain functions of tensors."""
