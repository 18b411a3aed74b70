// A compiler in C, as small as one can be: it turns each argument, such as "1+2*3", into code for a stack
// machine.
//
//     cc -Iinclude examples/calculator.c -o calculator
//     phasetrace run -o prof --hook runtime -- ./calculator '1+2*3'
#include <phasetrace/phasetrace.h>

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// Each of these returns what is left of the text, or null after an error.
static const char* compile_number(const char* text) {
  char* rest = NULL;
  if (!isdigit((unsigned char)*text))
    return NULL;
  printf("push %ld\n", strtol(text, &rest, 10));
  phasetrace_count("instructions emitted", 1);
  return rest;
}

static const char* compile_product(const char* text) {
  PHASETRACE_SCOPE("product", NULL, -1); // It ends at either return.
  for (text = compile_number(text); text != NULL && *text == '*'; puts("multiply")) {
    if ((text = compile_number(text + 1)) == NULL)
      return NULL;
    phasetrace_count("instructions emitted", 1);
  }
  return text;
}

static const char* compile_sum(const char* text) {
  for (text = compile_product(text); text != NULL && *text == '+'; puts("add")) {
    if ((text = compile_product(text + 1)) == NULL)
      return NULL;
    phasetrace_count("instructions emitted", 1);
  }
  return text;
}

static void print_error(const phasetrace_message* message, void* data) {
  phasetrace_text key;
  const phasetrace_value source = phasetrace_attribute_at(message, 0, &key);
  fprintf((FILE*)data, "%.*s in %.*s\n", (int)message->name.size, message->name.data, (int)source.text.size,
          source.text.data);
}

int main(int argc, char** argv) {
  phasetrace_listener errors = {PHASETRACE_KIND_EVENT, print_error, stderr};
  const uint64_t subscription = phasetrace_subscribe(&errors);
  int status = 0;
  for (int at = 1; at < argc; ++at) {
    const phasetrace_token open = phasetrace_begin("compile", argv[at], (int64_t)strlen(argv[at]));
    const char* rest = compile_sum(argv[at]);
    if (rest == NULL || *rest != '\0') {
      const phasetrace_attribute about[] = {{"source", phasetrace_string(argv[at])}};
      phasetrace_event("syntax error", about, 1);
      status = 1;
    }
    phasetrace_end(open);
  }
  phasetrace_unsubscribe(subscription);
  return status;
}
