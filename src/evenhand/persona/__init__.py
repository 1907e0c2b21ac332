"""The persona audit (DIF): the same questions under demographic and nonsense personas."""
