# Writes OUTPUT, which defines the text NAME: the file HEADER, with those that it includes from ROOT in place.
file(READ ${HEADER} text)
while(text MATCHES "#include \"([^\"]*)\"")
  file(READ ${ROOT}/${CMAKE_MATCH_1} included)
  string(REPLACE "${CMAKE_MATCH_0}" "${included}" text "${text}")
endwhile()
string(HEX "${text}" bytes)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(WRITE ${OUTPUT} "const unsigned char ${NAME}[] = {${bytes}0};\n")
