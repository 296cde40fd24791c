"""How `native` stores a reply or a stream: as what sets it apart from the provider's usual one."""
