#include "client/vulkan/staging/pipelines.h"

// Made by the build.
#include "staging_shaders/compose_r11f_g11f_b10f.h"
#include "staging_shaders/compose_rgb10_a2.h"
#include "staging_shaders/compose_rgba16.h"
#include "staging_shaders/compose_rgba16_snorm.h"
#include "staging_shaders/compose_rgba16f.h"
#include "staging_shaders/compose_rgba32f.h"
#include "staging_shaders/compose_rgba8.h"
#include "staging_shaders/compose_rgba8_snorm.h"
#include "staging_shaders/compose_unnamed.h"
#include "staging_shaders/stage.h"

#define COMPUTE VK_SHADER_STAGE_COMPUTE_BIT
#define SHADER(name) {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, sizeof name##_code, name##_code}

static_assert(D4R_PLANE_RGBA16F == D4R_FORMAT_RGBA16F && D4R_PLANE_RGBA32F == D4R_FORMAT_RGBA32F &&
                  D4R_PLANE_RG16F == D4R_FORMAT_RG16F && D4R_PLANE_RG32F == D4R_FORMAT_RG32F,
              "the shaders take these numbers as they are");

static const VkShaderModuleCreateInfo shaders[D4R_STORES] = {
    [D4R_STORE_NONE] = SHADER(stage),
    [D4R_STORE_RGBA16F] = SHADER(compose_rgba16f),
    [D4R_STORE_RGBA32F] = SHADER(compose_rgba32f),
    [D4R_STORE_R11G11B10F] = SHADER(compose_r11f_g11f_b10f),
    [D4R_STORE_RGB10A2] = SHADER(compose_rgb10_a2),
    [D4R_STORE_RGBA8] = SHADER(compose_rgba8),
    [D4R_STORE_RGBA8_SNORM] = SHADER(compose_rgba8_snorm),
    [D4R_STORE_RGBA16] = SHADER(compose_rgba16),
    [D4R_STORE_RGBA16_SNORM] = SHADER(compose_rgba16_snorm),
    [D4R_STORE_UNNAMED] = SHADER(compose_unnamed),
};

static VkResult make_set_layout(const d4r_gpu* gpu, d4r_pipelines* pipelines) {
  static const VkDescriptorSetLayoutBinding bindings[] = {
      {D4R_BINDING_INPUT, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, COMPUTE},
      {D4R_BINDING_OUTPUT, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, COMPUTE},
      {D4R_BINDING_PLANE, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, COMPUTE},
      {D4R_BINDING_COLOR_PLANE, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, COMPUTE},
      {D4R_BINDING_NEURAL_FLAG, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, COMPUTE},
  };
  const VkDescriptorSetLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT,
                                                .bindingCount = sizeof bindings / sizeof *bindings,
                                                .pBindings = bindings};
  VkDescriptorSetLayout made = VK_NULL_HANDLE;
  const VkResult result = gpu->vk.CreateDescriptorSetLayout(gpu->handle, &info, NULL, &made);
  if (result == VK_SUCCESS) pipelines->set_layout = made;
  return result;
}

static VkResult make_layout(const d4r_gpu* gpu, d4r_pipelines* pipelines) {
  const VkPushConstantRange constants = {COMPUTE, 0, sizeof(d4r_constants)};
  const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                           .setLayoutCount = 1,
                                           .pSetLayouts = &pipelines->set_layout,
                                           .pushConstantRangeCount = 1,
                                           .pPushConstantRanges = &constants};
  VkPipelineLayout made = VK_NULL_HANDLE;
  const VkResult result = gpu->vk.CreatePipelineLayout(gpu->handle, &info, NULL, &made);
  if (result == VK_SUCCESS) pipelines->layout = made;
  return result;
}

static VkResult compile(const d4r_gpu* gpu, d4r_pipelines* pipelines, d4r_store store) {
  VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                .stage = COMPUTE,
                                                .pName = "main"},
                                      .layout = pipelines->layout};
  VkResult result = gpu->vk.CreateShaderModule(gpu->handle, &shaders[store], NULL, &info.stage.module);
  if (result != VK_SUCCESS) return result;
  result = gpu->vk.CreateComputePipelines(gpu->handle, VK_NULL_HANDLE, 1, &info, NULL,
                                          &pipelines->by_store[store]);
  gpu->vk.DestroyShaderModule(gpu->handle, info.stage.module, NULL);
  return result;
}

VkPipeline d4r_pipeline_for(const d4r_gpu* gpu, d4r_pipelines* pipelines, d4r_store store,
                            d4r_layer_outcome* outcome) {
  D4R_HOLD(&pipelines->lock);
  VkResult result = pipelines->set_layout ? VK_SUCCESS : make_set_layout(gpu, pipelines);
  if (result == VK_SUCCESS && !pipelines->layout) result = make_layout(gpu, pipelines);
  if (result == VK_SUCCESS && !pipelines->by_store[store]) result = compile(gpu, pipelines, store);
  return d4r_succeeds(result, "compile a shader", outcome) ? pipelines->by_store[store] : VK_NULL_HANDLE;
}

void d4r_pipelines_destroy(const d4r_gpu* gpu, const d4r_pipelines* pipelines) {
  if (!pipelines->set_layout) return;
  for (int store = 0; store < D4R_STORES; ++store) {
    gpu->vk.DestroyPipeline(gpu->handle, pipelines->by_store[store], NULL);
  }
  gpu->vk.DestroyPipelineLayout(gpu->handle, pipelines->layout, NULL);
  gpu->vk.DestroyDescriptorSetLayout(gpu->handle, pipelines->set_layout, NULL);
}
