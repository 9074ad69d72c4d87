#include <keyrail/model.h>
