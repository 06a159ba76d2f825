"""One public function per command: containers in, containers out."""
