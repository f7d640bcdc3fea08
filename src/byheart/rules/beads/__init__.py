"""Rules and contracts in the ``bd`` tracker. The files stay the record, since ``bd gc`` deletes closed issues."""
