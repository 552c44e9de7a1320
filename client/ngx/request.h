// The parameters of create and evaluate calls, copied out and put in libd4r's terms. Both fronts start here.
#pragma once

#include "client/ngx/abi.h"
#include "d4r.h"

typedef enum ngx_role {
  NGX_COLOR,
  NGX_DEPTH,
  NGX_MOTION,
  NGX_EXPOSURE,
  NGX_DIFFUSE_ALBEDO,
  NGX_SPECULAR_ALBEDO,
  NGX_NORMALS,
  NGX_ROUGHNESS,
  NGX_SPECULAR_MOTION,
  NGX_HIT_DISTANCE,
  NGX_OUTPUT,
  NGX_ROLES,
  NGX_INPUTS = NGX_OUTPUT,
} ngx_role;

// The initialiser of an array that points at the images of a d4r_frame or d4r_cuda_frame, by role.
#define NGX_IMAGES_OF(frame)                                 \
  {&(frame).color,           &(frame).depth,                 \
   &(frame).motion,          &(frame).exposure_image,        \
   &(frame).diffuse_albedo,  &(frame).specular_albedo,       \
   &(frame).normals,         &(frame).roughness,             \
   &(frame).specular_motion, &(frame).specular_hit_distance, \
   &(frame).output}

// The parameter that holds it.
const char* ngx_role_name(ngx_role role);

typedef struct ngx_size {
  uint32_t width;
  uint32_t height;
} ngx_size;

typedef struct ngx_feature_desc {
  d4r_view_desc view;
  bool denoises;
  bool auto_exposure;
  bool roughness_in_normals;
  bool linear_depth;  // the view then expects inverted depth, which the front makes
} ngx_feature_desc;

typedef struct ngx_image {
  const void* resource;  // the front's own type; null if the frame has no such image
  uint32_t x;
  uint32_t y;
  ngx_size size;
} ngx_image;

typedef struct ngx_evaluation {
  d4r_frame frame;  // without its images
  ngx_image images[NGX_ROLES];
} ngx_evaluation;

ngx_result ngx_read_feature(uint32_t feature, const ngx_parameters* parameters, ngx_feature_desc* desc);
// The render size may exceed that of `desc`, up to the output's.
ngx_result ngx_read_evaluation(const ngx_feature_desc* desc, const ngx_parameters* parameters,
                               ngx_evaluation* evaluation);

// Whether the feature looks for an image of this role.
bool ngx_reads(const ngx_feature_desc* desc, ngx_role role);

ngx_size ngx_size_of(ngx_role role, const d4r_view_desc* view, ngx_size render);

// If the frame is too large for the view, makes room for every render size and returns true.
bool ngx_grow_view(d4r_view_desc* view, const d4r_frame* frame);
