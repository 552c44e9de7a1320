// The parameter object: a map from names to numbers and pointers. Any thread may use one.
#pragma once

#include "client/adapters/ngx/abi.h"

// Null without memory.
ngx_parameters* ngx_parameters_create(void);
// False for an object that ngx_parameters_create did not make, or that is destroyed already.
bool ngx_parameters_destroy(ngx_parameters* parameters);

// Gives the name a value that is found out each time it is read, with no lock held. `parameters` is from
// ngx_parameters_create.
void ngx_set_on_demand(ngx_parameters* parameters, const char* name,
                       uint32_t (*find_out)(const void* subject), const void* subject);

// These read any object, and give `otherwise` or null for a name that is not set.
uint32_t ngx_get_uint(const ngx_parameters* parameters, const char* name, uint32_t otherwise);
float ngx_get_float(const ngx_parameters* parameters, const char* name, float otherwise);
void* ngx_get_pointer(const ngx_parameters* parameters, const char* name);
// A game's own object may keep Direct3D's resources apart from other pointers.
void* ngx_get_resource(const ngx_parameters* parameters, const char* name);
