/* Text within XML. */
#ifndef KILN_CLI_XML_H
#define KILN_CLI_XML_H

#include "base/memory.h"

/* Appends any bytes so that none is markup. What is not UTF-8, or is forbidden in XML, becomes U+FFFD. */
void cli_xml_append_text(kn_bytes *xml, const char *text);

#endif
