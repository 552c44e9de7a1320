// The parameters of create and evaluate calls, copied out and put in d4r's terms.
//
// Color, Depth, MotionVectors and Output are required. A MV.Scale of 0 counts as 1. Exposure is measured with
// the AutoExposure flag, without a texture, and in RayReconstruction. SuperSampling takes
// DLSS.Input.Bias.Current.Color.Mask as the reactive mask, and Sharpness with the DoSharpening flag.
// RayReconstruction needs both albedos, normals, and roughness or DLSS.Roughness.Mode; takes
// GBuffer.SpecularMvec, or DLSSD.SpecularHitDistance with both matrices; and has linear depth unless
// DLSS.Use.HW.Depth is set. Other parameters are stored and ignored.
//
// In Vulkan, inputs are in SHADER_READ_ONLY_OPTIMAL and Output in GENERAL. A resource without its VkImage is
// used as its view is, so its usage is not checked. In Direct3D, a parameter is the resource itself, with its
// first mip and layer, and a feature belongs to the device of the last Init. In CUDA, it points at a texture
// object, or for Output a surface object; frames go to the context and stream of Init_Ext1 or CreateFeature1,
// else to the calling thread's context and the default stream.
//
//   UnableToInitializeFeature  the layer does not answer, or the game has 64 features
//   FeatureNotSupported        another feature than the two, or a device that the layer cannot serve
//   MissingInput               a required image is null
//   InvalidParameter           a size, a rectangle outside its image, a buffer, or no sampled usage
//   UnsupportedInputFormat     the format of an input; for Output, UnsupportedFormat
//   RWFlagMissing              Output is not marked ReadWrite, or lacks storage usage
//   OutOfGPUMemory             no memory for the frame's copies or the history
#pragma once

#include "client/adapters/ngx/abi.h"
#include "d4r.h"
#include "proto/frame.h"

typedef struct ngx_feature_desc {
  d4r_view_desc view;
  uint32_t roles;  // a bit for each image that frames must have, and for the exposure if it is read
  bool denoises;
  bool sharpens;
  bool roughness_in_normals;
  bool linear_depth;  // the view then expects inverted depth, which the layer or the shim makes
} ngx_feature_desc;

ngx_result ngx_read_feature(uint32_t feature, const ngx_parameters* parameters, ngx_feature_desc* desc);

// The `buffer` of each image is its parameter: a pointer to the graphics API's kind of resource. The render
// size may exceed that of `desc`, up to the output's.
ngx_result ngx_read_frame(const ngx_feature_desc* desc, const ngx_parameters* parameters,
                          d4r_ring_request* frame);

// The parameters that hold the images.
extern const char* const ngx_image_names[D4R_RING_ROLES];
