package history

const binaryMarker = "Avro-Binary\n"
